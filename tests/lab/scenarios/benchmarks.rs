//! First boot and the commands that need servers, timed. These print figures and judge none;
//! `scripts/bench` runs them.

use std::path::PathBuf;
use std::time::Instant;
use std::{env, thread};

use cozybake_lab::{
    BootDisk, Guest, Hardware, K3S_VERSION, Lab, Machine, accelerator, lab_file, quote,
};

use crate::cluster::THREE_SERVERS;
use crate::image::{baked, lab_with, stock, switch_off_the_servers};

const IP: &str = "10.0.0.10";

fn playbook(checkout: &str) -> f64 {
    let lab = lab_with("");
    let key = lab.sh("ssh-keygen -q -t ed25519 -N '' -f key; cat key.pub");
    let user_data = format!(
        "#cloud-config\nssh_authorized_keys: ['{key}']\nruncmd: ['echo ready for Ansible >/dev/console']\n"
    );
    let guest = lab
        .machine("s1")
        .image(stock())
        .ip(IP)
        .user_data(user_data)
        .vm(Hardware::default())
        .start();
    guest.wait_console("ready for Ansible");
    guest.wait_until("test -e /run/cloud-init/result.json");
    lab.write(
        "inventory",
        format!("[cluster]\n{IP} ansible_user=debian\n"),
    );
    let start = Instant::now();
    lab.sh(&format!(
        "ANSIBLE_PIPELINING=1 ANSIBLE_HOST_KEY_CHECKING=0 ANSIBLE_TIMEOUT=300 ANSIBLE_GATHER_TIMEOUT=300 \
         ansible-playbook -i inventory --private-key key {}/examples/ubuntu/prepare-ubuntu.yml",
        quote(checkout)
    ));
    start.elapsed().as_secs_f64()
}

/// The playbook has the guest's one processor to itself, so here too k3s does no work.
const IDLE_K3S: &str = "mkdir -p /etc/systemd/system/k3s.service.d
    printf '[Service]\\nExecStart=\\nExecStart=/bin/sleep infinity\\nExecStartPost=\\nType=simple\\n' \
        >/etc/systemd/system/k3s.service.d/idle.conf
    ln -s /dev/null /etc/systemd/system/cozybake@platform.service
    ln -s /dev/null /etc/systemd/system/cozybake-watch.service";

/// Each step of the node program, and the seconds of dpkg's unpacking (`install`), set-up scripts
/// (`configure`) and triggers since the boot, with those packages that took over 5.
const PROFILE: &str = r#"journalctl -b -o short-monotonic --no-hostname -u 'cozybake*' -u k3s | grep cozybake:
    awk -v boot="$(uptime -s)" '$1 " " $2 < boot {next}
        {split($2, time, ":"); now = time[1] * 3600 + time[2] * 60 + time[3]}
        kind {total[kind] += now - before; each[kind " " package] += now - before}
        $3 ~ /^(install|configure|trigproc)$/ {kind = $3; package = $4}
        $3 == "status" && $4 == "installed" {kind = ""}
        {before = now}
        END {for (k in total) print k, total[k]; for (k in each) if (each[k] > 5) print k, each[k]}' /var/log/dpkg.log | sort"#;

/// The seconds until k3s starts and until the host is done, with the downloads of k3s and Helm,
/// which the playbook leaves to another.
fn first_boot(machine: Machine, hardware: Hardware) -> [f64; 2] {
    let guest = machine.ip(IP).vm(hardware).before(IDLE_K3S).start();
    // Watching the console takes nothing from the guest's one processor.
    guest.wait_console("host done");
    let ends = [("k3s", "Start"), ("cozybake@host", "Exit")];
    let ends = ends.map(|(unit, event)| moment(&guest, unit, event));
    println!("{}", guest.sh(PROFILE));
    let start = moment(&guest, "cozybake@install", "Start");
    ends.map(|end| end - start)
}

fn on_stock() -> [f64; 2] {
    let lab = lab_with("");
    first_boot(lab.machine("server-1").image(stock()), Hardware::default())
}

fn on_baked(image: PathBuf) -> [f64; 2] {
    let lab = lab_with("");
    switch_off_the_servers(&lab);
    let hardware = Hardware {
        boot_disk: BootDisk::File(image),
        ..Hardware::default()
    };
    first_boot(lab.machine("server-1"), hardware)
}

/// When a unit's main process started or exited, in seconds since boot.
fn moment(guest: &Guest, unit: &str, event: &str) -> f64 {
    let script =
        format!("systemctl show --value -p ExecMain{event}TimestampMonotonic {unit} | grep -vx 0");
    guest.wait_until(&script).parse::<f64>().unwrap() / 1e6
}

#[test]
#[ignore = "a benchmark, which needs a checkout of ansible-cozystack"]
fn host_preparation_beside_ansible() {
    let checkout = env::var("ANSIBLE_COZYSTACK").expect("ANSIBLE_COZYSTACK names a checkout");
    // An earlier bake of Debian 12 saves several minutes.
    let image = env::var_os("BAKED_IMAGE").map_or_else(|| baked().into(), PathBuf::from);
    // Each guest has one processor, so on two the peer and cozybake meet the same machine at the
    // same time.
    let (peer, on_stock, on_baked) = thread::scope(|scope| {
        let peer = scope.spawn(|| playbook(&checkout));
        let (on_stock, on_baked) = (on_stock(), on_baked(image));
        (peer.join().unwrap(), on_stock, on_baked)
    });
    println!(
        "accelerator: {}\nprepare-ubuntu.yml: {peer:.1} s",
        accelerator()
    );
    for (what, seconds) in [
        ("stock, to the start of k3s", on_stock[0]),
        ("stock, all host work", on_stock[1]),
        ("baked, to the start of k3s", on_baked[0]),
        ("baked, all host work", on_baked[1]),
    ] {
        println!(
            "{what}: {seconds:.1} s, {:.1} times as fast",
            peer / seconds
        );
    }
}

/// Of a wait's sleeps only the last can be wasted: during the others, what it waits for had not
/// happened.
#[test]
#[ignore = "a benchmark"]
fn sleeps_from_the_last_server_to_the_package() {
    let lab = Lab::new();
    lab.cluster(&format!("distro: debian12\nnodes:{THREE_SERVERS}"));
    let sleep = "#!/bin/sh\n/bin/sleep \"$1\"; echo \"slept $1\"\n";
    let start = |name, ip| {
        lab.machine(name)
            .ip(ip)
            .file("/usr/local/sbin/sleep", sleep)
            .start()
    };
    let early = [start("s1", "10.0.0.10"), start("s2", "10.0.0.11")];
    early
        .iter()
        .for_each(|server| drop(server.wait_stage("k3s", "waiting")));
    let last = start("s3", "10.0.0.12");
    early[0].wait_console("waiting for the HelmReleases");

    let when = |guest: &Guest, text: &str| {
        guest.sh(&format!(
            "journalctl -qo short-unix -g '{text}' | sed -n '1s/ .*//p'"
        ))
    };
    let (from, to) = (
        when(&last, "host done"),
        when(&early[0], "waiting for the HelmReleases"),
    );
    let wasted = |(guest, unit): (&Guest, &str)| -> f64 {
        let lines = guest.sh(&format!(
            "journalctl -o cat -u {unit} -S @{from} -U @{to} | grep -E '^slept|^cozybake:|^Started'"
        ));
        let lines: Vec<_> = lines.lines().collect();
        let ends = lines
            .windows(2)
            .filter(|pair| !pair[1].starts_with("slept") && !pair[1].contains(" waiting: "));
        ends.filter_map(|pair| pair[0].strip_prefix("slept ")?.parse::<f64>().ok())
            .sum()
    };
    let own: f64 = [
        (&early[0], "k3s"),
        (&early[0], "cozybake@platform"),
        (&last, "k3s"),
    ]
    .map(wasted)
    .iter()
    .sum();
    let whole = to.parse::<f64>().unwrap() - from.parse::<f64>().unwrap();
    println!(
        "last server prepared to Package applied: {whole:.1} s, of which at most {own:.1} s in needless sleep"
    );
}

pub fn release_build() -> String {
    quote(&lab_file("../../target/release/cozybake").to_string_lossy())
}

pub fn time(lab: &Lab, what: &str, prepare: &str, command: &str) {
    let (prepare, command) = (quote(prepare), quote(command));
    lab.sh(&format!(
        "hyperfine --shell bash --runs 10 --export-json times --prepare {prepare} {command}"
    ));
    println!(
        "{what}: {} ms",
        lab.sh("jq '.results[0].median * 1000 | round' times")
    );
}

fn lab_of_one_server() -> Lab {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\nnodes: [{{name: s1, role: server, ip: {IP}}}]"
    ));
    lab
}

#[test]
#[ignore = "a benchmark, which needs a release build and hyperfine"]
fn wait_on_a_ready_cluster() {
    let lab = lab_of_one_server();
    lab.machine("s1").ip(IP).start().wait_done();
    let wait = format!("{} wait", release_build());
    time(&lab, "wait, on a cluster that is ready", ":", &wait);
}

#[test]
#[ignore = "a benchmark, which needs a release build and hyperfine"]
fn pin_and_bundle() {
    let (lab, cozybake) = (lab_of_one_server(), release_build());
    let images = "k3s-airgap-images-amd64.tar.zst";
    lab.sh(&format!(
        "cd {}/k3s/{K3S_VERSION}; head -c 200M /dev/urandom >{images}; sha256sum {images} >>sha256sum-amd64.txt",
        lab.downloads_folder().display()
    ));
    time(
        &lab,
        "pin",
        "rm -rf cozybake.lock ~/.cache/cozybake",
        &format!("{cozybake} pin"),
    );
    time(
        &lab,
        "bundle",
        "rm -rf out ~/.cache/cozybake",
        &format!("{cozybake} bundle -o out"),
    );
    time(
        &lab,
        "bundle, from its cache",
        "rm -rf out",
        &format!("{cozybake} bundle -o out"),
    );
    let (url, helm) = (lab.downloads().url(), lab.sh("cd out; ls helm-*"));
    let by_hand = format!(
        "set -e; cd out; curl -fsS --remote-name-all {url}/k3s/{K3S_VERSION}/{{k3s,{images}}} {url}/helm/{helm}
        helm pull --plain-http --version 1.6.2 {}; sha256sum * >SHA256SUMS",
        lab.settings()["cozystack"]["chart"]
    );
    time(
        &lab,
        "peer: curl, helm pull and sha256sum",
        "rm -rf out; mkdir out",
        &by_hand,
    );
}
