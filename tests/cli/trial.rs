//! What `try` refuses before it downloads or boots anything. Trials are in
//! tests/lab/scenarios/trial.rs.

use crate::clusters::full;
use crate::common::{Project, assert_has};

/// No machine has this much, so each run ends once its cluster has passed every check.
const TOO_LARGE: &str = "try --memory 4096 --emulate --disk 1";

fn refused(project: &Project, arguments: &str) -> String {
    let cache = tempfile::tempdir().unwrap();
    let mut command = project.command(arguments);
    let output = command
        .env("XDG_CACHE_HOME", cache.path())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    let left = cache.path().join("cozybake").read_dir();
    assert_eq!(left.map_or(0, Iterator::count), 0);
    said
}

#[test]
fn a_machine_that_is_too_small_is_told_so_before_any_download() {
    let said = refused(&Project::empty(), &format!("{TOO_LARGE} --distro rocky10"));
    assert_has(&said, &["needs 4096 GiB of memory", "--memory"]);
    assert_eq!(said.matches("error").count(), 1, "{said}");
}

#[test]
fn a_file_that_is_tied_to_its_site_can_be_tried_without_a_finding_about_it() {
    let rack = "distro: debian13\nengine: kubeadm\napi: {endpoint: api.example.com}
payload: {url: 'https://files.example.com'}\nbackup: {s3: {bucket: etcd}, keep: 3}
load_balancer: {addresses: [10.1.0.0/28], bgp: {asn: 65001, peers: [{address: 10.0.0.1, asn: 65000}]}}
network: {layout: {ethernets: {eno1: {addresses: [10.0.0.0/24], routes: [{to: default, via: 10.0.0.1}], nameservers: {addresses: [10.0.0.1]}}}}}
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, install_disk: /dev/sda, data_disks: [/dev/sdb, /dev/sdc]}
  - {name: s2, role: server, ip: 10.0.0.11, public_ip: 203.0.113.5}
  - {name: s3, role: server, ip: 10.0.0.12}";
    for project in [Project::new(rack), full("rocky10", "oci", "")] {
        let said = refused(&project, TOO_LARGE);
        assert_has(&said, &["GiB of memory"]);
        assert_eq!(said.matches("error").count(), 1, "{said}");
    }
}

#[test]
fn what_cannot_be_tried_is_refused_with_its_remedy() {
    let mixed = "distro: debian12
nodes: [{name: a, role: server, ip: 10.0.0.1}, {name: b, role: agent, distro: rocky9}]";
    for (project, arguments, part) in [
        (Project::empty(), "", "no `--distro`"),
        (Project::empty(), "--distro flatcar", "uses Ignition"),
        (Project::empty(), "--distro rhel9", "--image FILE"),
        (Project::new(mixed), "--distro rocky9", "contradicts"),
        (Project::new(mixed), "--image cozybake.yaml", "several"),
    ] {
        let said = refused(&project, &format!("{TOO_LARGE} {arguments}"));
        assert_has(&said, &[part]);
    }
}
