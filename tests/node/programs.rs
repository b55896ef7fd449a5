//! What assembly leaves out, and what it must not.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::rendered::{FOUR_NODES, render};

const SITE: &str = "
k3s: {version: v1.35.1+k3s1}
proxy: {url: 'http://proxy:3128'}
cozystack: {telemetry: false}
manifests: [{url: 'http://files/own.yaml', sha256: a665a45920422f9d417e4867efdc4fb8a04a1f3fff1fa07e998e86f7f7a27ae3}]
tuning: {hugepages_2mi: 4}
host: {ca_certificates: [site-ca.pem], ntp_servers: [ntp.example.com], drbd_dkms: true, package_sources: ['http://files/own ./']}
storage: {backend: zfs}
nodes: [{name: server-1, role: server, ip: 10.0.0.10, data_disks: [/dev/nvme1n1, /dev/oracleoci/oraclevdb], start_afresh: pool-00000000}]";
const BUNDLE: &str = "
k3s: {version: v1.35.1+k3s1}
helm: {version: 4.0.1}
bundle: {}
registries: {baked: true}
host: {package_mirror: none}
nodes: [{name: server-1, role: server, data_disks: [/dev/sdb]}]";
const MIRRORED: &str = "\nhost: {package_mirror: 'http://files/suse'}";
const ON_AWS: &str = "
provider: aws
nodes: [{name: server-1, role: server, data_disks: [/dev/sdf]}]";
pub const KUBEADM: &str = "
engine: kubeadm
api: {endpoint: api.example.com}
nodes: [{name: server-1, role: server, ip: 10.0.0.10}, {name: server-2, role: server, ip: 10.0.0.11}]
agent_groups: [{name: workers}]";
pub const RKE2: &str = "
engine: rke2
nodes: [{name: server-1, role: server, ip: 10.0.0.10}]";
const BUCKET: &str = "
backup: {s3: {bucket: etcd}}
nodes: [{name: server-1, role: server, ip: 10.0.0.10}]";
const RESTORE: &str = "
# restoring
engine: kubeadm
backup: {s3: {bucket: etcd}}
nodes: [{name: server-1, role: server, ip: 10.0.0.10, data_disks: [/dev/sdb]}]";

/// Distro, settings and node. Between them they call every function.
pub const NODES: [(&str, &str, &str); 15] = [
    ("debian12", BUCKET, "server-1"),
    ("debian12", RESTORE, "server-1"),
    ("debian12", KUBEADM, "server-1"),
    ("debian12", KUBEADM, "workers"),
    ("rocky9", RKE2, "server-1"),
    ("rocky9", ON_AWS, "server-1"),
    ("alma8", "\npayload: {url: 's3://boot/prod'}", "server-1"),
    ("ubuntu2404", SITE, "server-1"),
    ("rocky10", BUNDLE, "server-1"),
    ("leap15", FOUR_NODES, "server-1"),
    ("leap15", MIRRORED, "server-1"),
    ("debian12", FOUR_NODES, "agent-1"),
    ("fcos", FOUR_NODES, "server-2"),
    ("microos", FOUR_NODES, "agent-1"),
    ("flatcar", FOUR_NODES, "server-3"),
];

/// Programs by themselves, a bake's part, and that of a restoring file that would not fit otherwise.
const OF_NO_USUAL_NODE: [&str; 4] = [
    "bake.sh",
    "report.sh",
    "bake-network.sh",
    "restore-platform.sh",
];

fn functions(program: &str) -> impl Iterator<Item = &str> {
    program
        .lines()
        .filter_map(|line| line.split_once("() {"))
        .map(|(name, _)| name)
}

fn functions_of_parts(folder: &Path, found: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            functions_of_parts(&path, found);
        } else if !OF_NO_USUAL_NODE.iter().any(|part| path.ends_with(part)) {
            found.extend(functions(&fs::read_to_string(path).unwrap()).map(String::from));
        }
    }
}

pub fn all_functions() -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/node");
    functions_of_parts(&folder, &mut found);
    found
}

/// It leaves the programs in target/tmp/programs, for scripts/check-programs.
#[test]
fn every_program_parses_and_no_function_is_dead() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
    fs::create_dir_all(&folder).unwrap();
    let mut uncalled = all_functions();
    for (number, (distro, settings, name)) in NODES.into_iter().enumerate() {
        let rendered = render(&format!("distro: {distro}{settings}"), name);
        for (spelling, program) in [
            ("readable", &rendered.readable),
            ("shortened", &rendered.shortened),
        ] {
            let path = folder.join(format!("{number}-{distro}.{spelling}"));
            fs::write(&path, program).unwrap();
            assert!(!program.contains("/dev/tcp"), "Flatcar's bash has none");
            assert!(
                Command::new("bash")
                    .arg("-n")
                    .arg(&path)
                    .status()
                    .unwrap()
                    .success(),
                "{}",
                path.display()
            );
        }
        assert_eq!(
            functions(&rendered.readable).count(),
            functions(&rendered.shortened).count()
        );
        for function in functions(&rendered.readable) {
            uncalled.remove(function);
        }
    }
    assert_eq!(uncalled, BTreeSet::new());
}

#[test]
fn a_node_gets_no_function_that_it_never_calls() {
    let program = &render(&format!("distro: flatcar{FOUR_NODES}"), "agent-1").readable;
    for function in [
        "engine_kubectl",
        "engine_save_address",
        "reboot_once",
        "add_repositories",
    ] {
        assert!(
            !functions(program).any(|name| name == function),
            "{function}"
        );
    }
}
