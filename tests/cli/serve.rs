//! `cozybake serve`, as booting machines and their installers see it.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};
use std::{fs, thread};

use serde_json::json;

use crate::common::{Project, assert_has};
use cozybake::for_tests::{Sha256, Volume};

const STATE: &str = "cozybake.installed.json";
const NODES: &str = r#"
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, mac: "52:54:00:00:00:0A", install_disk: nvme-one}
  - {name: a1, role: agent, ip: 10.0.0.20, mac: "52:54:00:00:00:0b", install_disk: /dev/sda}
  - {name: kept, role: agent, ip: 10.0.0.21, mac: "52:54:00:00:00:0c"}
"#;
const S1: &str = "/machine/52-54-00-00-00-0a.ipxe";
const A1: &str = "/machine/52-54-00-00-00-0b.ipxe";

fn with_own_files() -> Project {
    let project = Project::new(&format!(
        "distro: rocky9\ninstallers: {{Rocky-9: {{kernel: k, initrd: i}}}}{NODES}"
    ));
    project.write("k", "a kernel").write("i", "0123456789");
    project
}

fn edit(project: &Project, from: &str, to: &str) {
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml").replace(from, to),
    );
}

struct Server {
    child: Child,
    address: String,
    lines: Lines<BufReader<ChildStderr>>,
    greeting: String,
}

impl Server {
    fn start(project: &Project) -> Self {
        let mut command = project.command("serve --listen 127.0.0.1:0");
        command
            .env("XDG_CACHE_HOME", project.path("cache"))
            .env("NO_PROXY", "*")
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut server = Self {
            child,
            address: String::new(),
            lines,
            greeting: String::new(),
        };
        server.greeting = server.said("serving http://");
        server.address = server
            .greeting
            .rsplit("http://")
            .next()
            .unwrap()
            .replace("/boot.ipxe\n", "");
        server
    }

    /// All that it printed, up to the line with `text`.
    #[track_caller]
    fn said(&mut self, text: &str) -> String {
        let mut said = String::new();
        while !said.contains(text) {
            said += &(self
                .lines
                .next()
                .unwrap_or_else(|| panic!("it ended with: {said}"))
                .unwrap()
                + "\n");
        }
        said
    }

    /// Sent as it is, since a client library would tidy the path.
    fn ask(&self, method: &str, path: &str, headers: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream
            .write_all(format!("{method} {path} HTTP/1.1\r\nHost: a\r\n{headers}\r\n").as_bytes())
            .unwrap();
        let mut answer = String::new();
        // A refusal can end in a reset.
        stream.read_to_string(&mut answer).ok();
        (
            answer[9..12].parse().unwrap(),
            answer.split_once("\r\n\r\n").unwrap().1.into(),
        )
    }

    fn status(&self, method: &str, path: &str) -> u16 {
        self.ask(method, path, "").0
    }

    #[track_caller]
    fn get(&self, path: &str) -> String {
        let (status, body) = self.ask("GET", path, "");
        assert_eq!(status, 200, "{path}");
        body
    }

    /// The folder of answers that a boot script names, if it starts an installer.
    fn folder(&self, script: &str) -> Option<String> {
        let script = self.get(script);
        Some(
            script[script.find("/node/")?..]
                .split('/')
                .take(4)
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    fn install(&self, script: &str) -> String {
        let folder = self.folder(script).unwrap();
        assert_eq!(self.status("POST", &format!("{folder}/installed")), 200);
        folder
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn a_machine_installs_once_even_across_a_crash_and_again_only_when_asked() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    assert_has(
        &server.greeting,
        &[
            "s1: waiting; its next network boot erases /dev/disk/by-id/nvme-one",
            "kept: never",
        ],
    );
    assert_has(
        &server.get("/boot.ipxe"),
        &[&format!(
            "http://{}/machine/${{netX/mac:hexhyp}}.ipxe",
            server.address
        )],
    );
    let first = server.folder(S1).unwrap();
    assert_has(
        &server.get(&format!("{first}/ks.cfg")),
        &[&format!("http://{}{first}", server.address)],
    );
    server.said("s1: installing");

    drop(server);
    let mut server = Server::start(&project);
    assert_eq!(
        server.install(S1),
        first,
        "an installer outlives a restart of the server"
    );
    let token = first.rsplit('/').next().unwrap();
    assert!(
        !server.said("s1: installed; 1 to go").contains(token)
            && !project.read(STATE).contains(token)
    );

    drop(server);
    let server = Server::start(&project);
    assert_has(&server.greeting, &["s1: installed", "a1: waiting"]);
    assert_eq!(
        (
            server.folder(S1),
            server.status("GET", &format!("{first}/ks.cfg"))
        ),
        (None, 404)
    );
    assert_eq!(
        server.status("POST", &format!("{first}/installed")),
        200,
        "a report can be repeated"
    );

    server.install(A1);
    project.ok("serve --reinstall s1");
    assert_eq!(server.status("GET", &format!("{first}/ks.cfg")), 404);
    assert_eq!(server.status("POST", &format!("{first}/installed")), 404);
    assert_eq!(server.folder(A1), None);
    assert_ne!(server.install(S1), first);
    assert_eq!(server.folder(S1), None);
}

#[test]
fn neither_a_new_name_nor_a_new_network_card_installs_a_machine_again() {
    let project = with_own_files();
    let server = Server::start(&project);
    drop((server.install(S1), server.install(A1), server));
    edit(&project, "name: s1", "name: renamed");
    edit(&project, "00:0b", "00:0f");
    let server = Server::start(&project);
    assert_eq!(
        (
            server.folder(S1),
            server.folder("/machine/52-54-00-00-00-0f.ipxe")
        ),
        (None, None)
    );
    project.ok("serve --reinstall renamed");
    assert!(server.folder(S1).is_some());
}

#[test]
fn the_first_state_format_still_opens() {
    let project = with_own_files();
    project.write(STATE, r#"{"version": 1, "nodes": {"s1": {"installed": true, "installations": 1}}, "installed_macs": ["52:54:00:00:00:0b"]}"#);
    let server = Server::start(&project);
    assert_eq!((server.folder(S1), server.folder(A1)), (None, None));
}

#[test]
fn a_state_that_cannot_be_read_installs_nothing() {
    let project = with_own_files();
    let server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    fs::remove_file(project.path(STATE)).unwrap();
    assert_eq!(
        [S1, &format!("{folder}/ks.cfg")].map(|path| server.status("GET", path)),
        [500; 2]
    );
    assert_eq!(server.status("POST", &format!("{folder}/installed")), 500);
    for (state, message) in [
        ("", "is damaged"),
        (r#"{"version": 1}"#, "is damaged"),
        (r#"{"version": 2}"#, "newer"),
    ] {
        assert_has(
            &project
                .write(STATE, state)
                .refused("serve --listen 127.0.0.1:0"),
            &[STATE, message],
        );
        assert_eq!(server.status("GET", S1), 500);
    }
}

#[test]
fn reports_that_arrive_together_at_two_servers_are_all_kept() {
    let project = with_own_files();
    let node = |n| {
        format!(
            "  - {{name: n{n}, role: agent, mac: '52:54:00:00:01:{n}', install_disk: /dev/sda}}\n"
        )
    };
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml") + &(10..30).map(node).collect::<String>(),
    );
    let (servers, script) = ([(); 2].map(|()| Server::start(&project)), |n| {
        format!("/machine/52-54-00-00-01-{n}.ipxe")
    });
    thread::scope(|scope| {
        for (n, server) in (10..30).zip(servers.iter().cycle()) {
            scope.spawn(move || server.install(&script(n)));
        }
    });
    assert!((10..30).all(|n| servers[0].folder(&script(n)).is_none()));
}

#[test]
fn other_machines_get_nothing_and_are_logged() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    assert_eq!(
        server.ask("GET", "/machine/AA-bb-cc-00-00-01.ipxe", ""),
        (404, String::new())
    );
    server.said(r#"give a node `mac: "aa:bb:cc:00:00:01"`"#);
    assert_eq!(server.status("GET", "/machine/52-54-00-00-00-0c.ipxe"), 404);
    server.said("kept: sent to its disk, as it has no `install_disk`");
}

#[test]
fn an_installer_that_stops_is_shown_and_may_try_again() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    assert_eq!(
        server.status("POST", &format!("{folder}/disk-missing")),
        200
    );
    server.said("s1: stopped with nothing written, as its `install_disk` is not there");
    assert_eq!(server.folder(S1), Some(folder));
}

#[test]
fn only_the_tree_is_served_and_answers_only_under_the_machines_own_token() {
    let project = with_own_files();
    let server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    for path in [
        "/",
        "/k",
        "/cozybake.secrets.yaml",
        "/files/rocky9/../../cozybake.secrets.yaml",
        "/files/rocky9/..%2f..%2fcozybake.secrets.yaml",
        "/machine/..%2fcozybake.yaml",
        "/node/s1//ks.cfg",
        &format!("{folder}/..%2f..%2f..%2fcozybake.yaml"),
        &format!("{folder}/installed"),
        &format!("{}/ks.cfg", folder.replace("/s1/", "/a1/")),
        &format!("{}/ks.cfg", &folder[..folder.len() - 1]),
    ] {
        assert_eq!(server.ask("GET", path, ""), (404, String::new()), "{path}");
    }
    assert_eq!(
        server.status(
            "POST",
            &format!("{}/installed", folder.replace("/s1/", "/a1/"))
        ),
        404
    );
    assert!(server.folder(S1).is_some() && server.folder(A1).is_some());
}

#[test]
fn files_come_in_ranges_and_oversized_requests_are_refused() {
    let project = with_own_files();
    let server = Server::start(&project);
    assert_eq!(
        server.ask("GET", "/files/rocky9/initrd", "Range: bytes=3-5\r\n"),
        (206, "345".into())
    );
    assert_eq!(
        server
            .ask(
                "GET",
                "/boot.ipxe",
                &format!("Long: {}\r\n", "a".repeat(20_000))
            )
            .0,
        431
    );
    for header in [
        "Content-Length: 1000000000\r\n",
        "Transfer-Encoding: chunked\r\n",
    ] {
        assert_eq!(
            server
                .ask(
                    "POST",
                    &format!("{}/installed", server.folder(S1).unwrap()),
                    header
                )
                .0,
            413
        );
    }
}

#[test]
fn wrong_calls_are_refused_before_anything_is_written() {
    let project = with_own_files();
    for (args, message) in [
        ("", "--listen"),
        ("--listen 0.0.0.0:0", "--url"),
        ("--export out", "--url"),
        ("--export out --url https://boot.example.com", "http://"),
        ("--export out --url 'http://h/${x}'", "boot script"),
        ("--export . --url http://h", "not an empty folder"),
        ("--reinstall s1 --reinstall s2", "did you mean"),
        ("--reinstall kept", "no `install_disk`"),
    ] {
        assert_has(&project.refused(&format!("serve {args}")), &[message]);
    }
    for (settings, message) in [
        ("distro: rhel9", "installers: {rhel9: {source: URL}}"),
        ("distro: microos", "no installer"),
        (
            "distro: rocky9\ninstallers: {rocky8: {}}",
            "no machine runs `rocky8`",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel: k}}",
            "give both",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel: k, initrd: gone}}",
            "gone is not a file",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {image: k}}",
            "takes no `image`",
        ),
        (
            "distro: rocky9\ninstallers: {rocky9: {kernel_args: ['a || shell']}}",
            "not a kernel argument",
        ),
        (
            "distro: ubuntu2404\ninstallers: {ubuntu2404: {image: k}}",
            "no ISO that holds casper/vmlinuz",
        ),
        (
            "distro: leap15\nproxy: {url: 'http://proxy:3128'}",
            "through the proxy",
        ),
    ] {
        project.write("cozybake.yaml", format!("{settings}{NODES}"));
        assert_has(&project.refused("serve --listen 127.0.0.1:0"), &[message]);
    }
    assert_has(
        &Project::four_nodes("").refused("serve --listen 127.0.0.1:0"),
        &["no node has both"],
    );
}

/// Stands in for a vendor's site, with the project's folder `vendor`.
fn vendor(project: &Project, distro: &str) -> (String, tokio::runtime::Runtime) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let files = axum::Router::new()
        .fallback_service(tower_http::services::ServeDir::new(project.path("vendor")));
    runtime.spawn(axum::serve(listener, files).into_future());
    project.write(
        "cozybake.yaml",
        format!("distro: {distro}\nprovider: metal\ninstallers: {{{distro}: {{source: '{url}'}}}}{NODES}"),
    );
    (url, runtime)
}

#[test]
fn kernels_are_verified_and_downloaded_once() {
    let project = Project::new("");
    let _vendor = vendor(&project, "alma10");
    let sums = ["vmlinuz", "initrd.img"]
        .map(|name| format!("images/pxeboot/{name} = sha256:{}\n", Sha256::of(name)));
    project
        .write("vendor/.treeinfo", sums.concat())
        .write("vendor/images/pxeboot/vmlinuz", "vmlinuz");
    project.write("vendor/images/pxeboot/initrd.img", "tampered");
    let mut command = project.command("serve --listen 127.0.0.1:0");
    let failed = command
        .env("XDG_CACHE_HOME", project.path("cache"))
        .env("NO_PROXY", "*")
        .output()
        .unwrap();
    assert_eq!(failed.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&failed.stderr),
        &["initrd.img", "wrong checksum"],
    );

    project.write("vendor/images/pxeboot/initrd.img", "initrd.img");
    drop(Server::start(&project));
    fs::remove_dir_all(project.path("vendor/images")).unwrap();
    let server = Server::start(&project);
    assert_eq!(
        ["kernel", "initrd"].map(|name| server.get(&format!("/files/alma10/{name}"))),
        ["vmlinuz", "initrd.img"]
    );
}

#[test]
fn ubuntu_boots_from_the_kernel_inside_its_newest_iso() {
    let project = Project::new("");
    let _vendor = vendor(&project, "ubuntu2404");
    let mut volume = Volume::new("Ubuntu");
    ["casper/vmlinuz", "casper/initrd"]
        .iter()
        .for_each(|path| volume.add(path, *path).unwrap());
    let iso = crate::common::iso_of(&volume);
    let names = [
        "24.04-live-server",
        "24.04.10-live-server",
        "24.04.9-live-server",
        "24.04.11-desktop",
    ];
    project.write(
        "vendor/SHA256SUMS",
        names
            .map(|name| format!("{} *ubuntu-{name}-amd64.iso\n", Sha256::of(&iso)))
            .concat(),
    );
    project.write("vendor/ubuntu-24.04.10-live-server-amd64.iso", &iso);
    let server = Server::start(&project);
    let (url, folder) = (
        format!("http://{}", server.address),
        server.folder(S1).unwrap(),
    );
    assert_has(
        &server.get(S1),
        &[&format!(
            " autoinstall ds=nocloud-net;s={url}{folder}/ url={url}/files/ubuntu2404/live.iso "
        )],
    );
    assert_eq!(server.get("/files/ubuntu2404/kernel"), "casper/vmlinuz");
    assert_eq!(
        server
            .ask(
                "GET",
                "/files/ubuntu2404/live.iso",
                "Range: bytes=32769-32773\r\n"
            )
            .1,
        "CD001"
    );

    // GRUB would end an unquoted line at the semicolon.
    project.ok("serve --export out --url http://10.0.0.2");
    let grub = project.read("out/machine/52:54:00:00:00:0a.cfg");
    assert!(
        grub.split(' ')
            .any(|word| word.starts_with("'ds=nocloud-net;s=http") && word.ends_with("/'")),
        "{grub}"
    );
}

#[test]
fn fedora_coreos_comes_from_its_stream() {
    let project = Project::new("");
    let (url, _vendor) = vendor(&project, "fcos");
    let part = |name: &str| {
        project.write(&format!("vendor/{name}"), name);
        json!({"location": format!("{url}/{name}"), "sha256": Sha256::of(name)})
    };
    let pxe = json!({"kernel": part("k"), "initramfs": part("i"), "rootfs": part("r")});
    let stream =
        json!({"architectures": {"x86_64": {"artifacts": {"metal": {"formats": {"pxe": pxe}}}}}});
    let server = Server::start(project.write("vendor/streams/stable.json", stream.to_string()));
    assert_eq!(
        ["kernel", "initrd", "rootfs.img"].map(|name| server.get(&format!("/files/fcos/{name}"))),
        ["k", "i", "r"]
    );
    assert_has(&server.get(A1), &["coreos.inst.install_dev=/dev/sda "]);
    assert_eq!(
        server.get(&format!("{}/config.ign", server.folder(A1).unwrap())),
        project.ok("render --node a1")
    );
}

#[test]
fn an_export_holds_all_that_its_scripts_name_and_says_what_it_lacks() {
    let project = with_own_files();
    let said = project
        .run("serve --export out --url http://10.0.0.2/boot/")
        .stderr;
    assert_has(
        &String::from_utf8(said).unwrap(),
        &["wrote 2 nodes", "none of the protections", "sudo dnsmasq"],
    );
    for (script, root, links) in [
        ("52-54-00-00-00-0a.ipxe", "http://10.0.0.2/boot/", 3),
        ("52:54:00:00:00:0a.cfg", "http://10.0.0.2/boot/", 1),
        ("52:54:00:00:00:0a.cfg", "(http,10.0.0.2)/boot/", 2),
    ] {
        let script = project.read(&format!("out/machine/{script}"));
        let paths = script
            .split(root)
            .skip(1)
            .map(|rest| rest.split([' ', '\n', '\'']).next().unwrap());
        assert_eq!(
            paths
                .filter(|path| project.path("out").join(path).is_file())
                .count(),
            links,
            "{script}"
        );
    }
    let tree = |name| {
        let all = project.tree().into_iter();
        all.filter_map(|(path, bytes)| {
            Some((
                path.strip_prefix(project.path(name)).ok()?.to_owned(),
                bytes,
            ))
        })
        .collect::<Vec<_>>()
    };
    project.ok("serve --export again --url http://10.0.0.2/boot");
    assert!(tree("out") == tree("again") && !project.path(STATE).exists());
}
