//! `serve --discover`, as unknown machines see it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use super::deploy::with_archive;
use super::{NODES, Server, edit};
use crate::common::{Project, SECRETS, assert_has};

const TAKEN: &str = "took up the changed";
const ONE: &str = "52:54:00:aa:00:01";
const TWO: &str = "52:54:00:aa:00:02";
const DISKS: &str = "disk /dev/sda 480103 disk MZ7L3480 S1 5002538f4230a1b2 blank
disk /dev/sdb 240057 disk MZ7L3240 S2 - gpt
disk /dev/sdc 64000 usb Stick S3 - blank
disk /dev/nvme0n1 3840755 disk MZQL23T8 S4 0025385b71b07e2f blank";

fn report(mac: &str, disks: &str) -> String {
    format!(
        "model Acme R1\nserial SN-7\nprocessors 64 EPYC 7543\nmemory 268435456
interface eno1 {mac} up igb\ninterface eno2 {} down igb\ninterface ens1f0 {} up ice\n{disks}\n",
        mac.replace(":aa:", ":bb:"),
        mac.replace(":aa:", ":cc:"),
    )
}

struct Rack {
    project: Project,
    server: Server,
    entries: std::io::Lines<BufReader<std::process::ChildStdout>>,
}

impl Rack {
    fn new(more: &str) -> Self {
        let (project, _archive) = with_archive("");
        edit(&project, NODES, more);
        edit(&project, "distro: debian12", "distro: rocky9");
        edit(
            &project,
            "installers: {",
            "installers: {rocky9: {kernel: k, initrd: k}, ",
        );
        project.write("k", "a kernel");
        let mut server = Server::start_with(&project, "--discover");
        let entries = BufReader::new(server.child.stdout.take().unwrap()).lines();
        Self {
            project,
            server,
            entries,
        }
    }

    fn post(&self, mac: &str, body: &str) -> (u16, String) {
        let length = format!("Content-Length: {}\r\n", body.len());
        self.server
            .send("POST", &format!("/discover/{mac}"), &length, body)
    }

    /// Returns its entry.
    #[track_caller]
    fn find(&mut self, mac: &str, disks: &str) -> String {
        assert_eq!(self.post(mac, &report(mac, disks)), (200, "wait".into()));
        self.entries.next().unwrap().unwrap()
    }

    fn paste(&mut self, lines: &str) {
        let text = self.project.read("cozybake.yaml");
        self.project
            .write("cozybake.yaml", format!("{text}{lines}\n"));
        let said = self.server.said("cozybake.yaml\n");
        assert_has(&said, &[TAKEN]);
    }
}

#[test]
fn an_unknown_machine_gets_no_secret_and_is_installed_once_its_entry_is_pasted() {
    let mut rack = Rack::new("nodes:\n");
    let script = rack.server.get(&format!("/machine/{ONE}.ipxe"));
    assert_has(
        &script,
        &["deploy/kernel", "/discover/52-54-00-aa-00-01/job.initrd"],
    );
    assert!(!script.contains("/node/"));
    let mut stream = TcpStream::connect(&rack.server.address).unwrap();
    write!(
        stream,
        "GET /discover/{ONE}/job.initrd HTTP/1.1\r\nHost: a\r\n\r\n"
    )
    .unwrap();
    let (mut answer, mut job) = (Vec::new(), Vec::new());
    stream.read_to_end(&mut answer).unwrap();
    let body = answer.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
    flate2::read::GzDecoder::new(&answer[body..])
        .read_to_end(&mut job)
        .unwrap();
    let job = String::from_utf8_lossy(&job);
    assert!(job.contains("describe_machine") && !job.contains("/node/"));
    assert!(
        SECRETS
            .split_whitespace()
            .filter(|word| word.len() > 30)
            .all(|word| !job.contains(word))
    );

    let entry = rack.find(ONE, DISKS);
    assert_has(
        &rack.server.said("paste this"),
        &["found 52:54:00:aa:00:01 at 127.0.0.1:
  MACHINE  SERIAL  PROCESSORS      MEMORY
  Acme R1  SN-7    64 x EPYC 7543  256.0 GiB
  INTERFACE  MAC                LINK  DRIVER
  eno1       52:54:00:aa:00:01  up    igb
  eno2       52:54:00:bb:00:01  down  igb
  ens1f0     52:54:00:cc:00:01  up    ice
  DISK                  SIZE       MODEL     SERIAL  WWN               HOLDS
  /dev/sda              480.1 GB   MZ7L3480  S1      5002538f4230a1b2  blank
  /dev/sdb              240.1 GB   MZ7L3240  S2      -                 gpt
  /dev/sdc (removable)  64.0 GB    Stick     S3      -                 blank
"],
    );
    assert_has(
        &entry,
        &[
            r#"role: server, ip: "127.0.0.1""#,
            "{serial: S1}",
            "reserve the `ip`",
        ],
    );
    // A report that is repeated prints nothing.
    rack.post(ONE, &report(ONE, DISKS));
    let second = rack.find(TWO, DISKS);
    assert_has(&second, &["  - {name: node-aa0002, role: agent, mac: "]);

    rack.paste(&format!(
        "{}\n{second}",
        entry.replace("127.0.0.1", "10.0.0.10")
    ));
    assert_eq!(
        rack.post(ONE, &report(ONE, DISKS)),
        (200, "installer".into())
    );
    rack.server.install(&format!("/machine/{ONE}.ipxe"));

    // The firmware goes on to the second card of the installed machine.
    let card = ONE.replace(":aa:", ":bb:");
    assert_eq!(
        rack.server.status("GET", &format!("/machine/{card}.ipxe")),
        200
    );
    assert_eq!(
        rack.post(&card, &report(ONE, DISKS)),
        (200, "restart".into())
    );
    assert_eq!(
        rack.server.status("GET", &format!("/machine/{card}.ipxe")),
        404
    );
}

#[test]
fn entries_fit_the_static_network_of_a_file_without_nodes() {
    let layout = "network:
  layout:
    ethernets: {eno1: {}, uplink: {}}
    bonds: {bond0: {interfaces: [eno1, uplink], addresses: [10.1.0.0/24, 'fd00::/64']}}
    vlans:
      main: {id: 5, link: bond0, addresses: [10.2.0.0/24], gateway4: 10.2.0.10, nameservers: {addresses: [10.2.0.12]}}
nodes:\n";
    let mut rack = Rack::new(layout);
    let entries = [ONE, TWO].map(|mac| rack.find(mac, DISKS)).join("\n");
    rack.paste(&entries);
    rack.project.ok("render --all -o out");
    assert_has(
        &rack.project.read("out/node-aa0002/network-config"),
        &[
            "10.2.0.13/24",
            "10.1.0.11/24",
            "fd00::b/64",
            "52:54:00:cc:00:02",
        ],
    );
    assert_has(&entries, &[r#"role: server, ip: "10.2.0.11""#]);

    let mut rack = Rack::new(
        "network: {prefix: 24, gateway: 10.0.0.1}\nload_balancer: {addresses: [10.0.0.21-10.0.0.30]}
nodes:\n  - {name: node-aa0001, role: server, ip: 10.0.0.20, mac: '52:54:00:00:00:01'}\n",
    );
    let entry = rack.find(ONE, DISKS);
    assert_has(
        &entry,
        &[r#"name: node-525400aa0001, role: agent, ip: "10.0.0.31""#],
    );
    rack.paste(&entry);
}

#[test]
fn an_entry_describes_one_disk_and_is_a_comment_if_that_holds_anything() {
    let mut rack = Rack::new("");
    for (disks, start, words) in [
        (
            "disk a 500 disk M S 0025385b71b07e2f blank\ndisk b 400 disk M s - blank",
            "  - ",
            "{wwn: 0025385b71b07e2f}",
        ),
        (
            "disk a 60000 disk - - - blank\ndisk b 90000 disk - - - blank",
            "  - ",
            "{min_size: 60000M, max_size: 60000M}",
        ),
        (
            "disk a 60000 disk - - - blank\ndisk b 60100 disk - - - blank",
            "# - ",
            "nothing tells its disks apart",
        ),
        ("disk a 60000 disk M S - LVM2_member", "# - ", "ERASES"),
        ("disk a 60000 usb M S - blank", "# - ", "no disk"),
    ] {
        let entry = rack.find(ONE, disks);
        assert!(entry.starts_with(start) && entry.contains(words), "{entry}");
    }
}

#[test]
fn a_report_is_only_text_and_is_limited_in_size_and_number() {
    let mut rack = Rack::new("nodes:\n  - {name: s, role: server, ip: 10.0.0.10}\n");
    let disk = format!(
        "model \x1b[2J\r\u{9b}\u{202e}{}\ndisk \x1b]0;x\x07 60000 disk *\x08 a}},role:server,#\"\r- - blank",
        "x".repeat(5000)
    );
    let entry = rack.find(ONE, &disk);
    let said = rack.server.said("paste this") + &entry;
    assert!(
        said.bytes()
            .all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)),
        "{said:?}"
    );
    assert!(said.len() < 1500);
    assert_has(
        &entry,
        &["role: agent", "install_disk: {serial: a_role_server_-}}"],
    );
    rack.paste(&entry);

    assert_eq!(rack.post(TWO, &"x".repeat(33 << 10)).0, 413);
    assert_eq!(rack.post("no-mac", "").0, 404);
    for number in 1..1000 {
        rack.post(TWO, &format!("serial {number}"));
        rack.entries.next();
        rack.server.said("paste this");
    }
    for serial in ["serial a", "serial b"] {
        assert_eq!(rack.post(TWO, serial), (200, "wait".into()));
    }
    rack.server.install(&format!("/machine/{ONE}.ipxe"));
    let said = rack.server.said("installed");
    assert!(
        said.matches("no more are shown").count() == 1 && !said.contains("found"),
        "{said}"
    );
}

#[test]
fn with_an_image_the_waiting_machine_gets_its_job_at_once() {
    let (project, _archive) = with_archive("");
    let mut server = Server::start_with(&project, "--discover --image disk.raw");
    let step = |server: &Server| server.ask("POST", &format!("/discover/{ONE}"), "").1;
    edit(&project, "52:54:00:00:00:0c", ONE);
    assert_has(&server.said(TAKEN), &["kept: never installed"]);
    assert_eq!(step(&server), "wait");
    edit(&project, "name: kept", "install_disk: /dev/sda, name: kept");
    server.said(TAKEN);
    let folder = server.folder(&format!("/machine/{ONE}.ipxe")).unwrap();
    assert_eq!(
        step(&server),
        format!("job http://{}{folder}/job.initrd", server.address)
    );
}

#[test]
fn without_the_flag_no_report_is_taken() {
    let project = super::with_own_files();
    let server = Server::start(&project);
    assert_eq!(server.status("POST", &format!("/discover/{ONE}")), 404);
    assert_eq!(
        server.status("GET", &format!("/discover/{ONE}/job.initrd")),
        404
    );
    assert_has(
        &project.refused("serve --discover --reinstall s1"),
        &["--listen"],
    );
}
