//! `check --offline`.

use serde_json::Value;

use super::{REGISTRY, site};
use crate::common::{Project, assert_has};

/// All that a site with its own servers sets, but for `host`.
const CLOSED: &str =
    "k3s: {url: 'https://files.example/k3s'}\nhelm: {url: 'https://files.example/helm'}
cozystack: {issuer: selfsigned, telemetry: false}\nstorage: {drbd_patches: none}\n";
const HOST: &str = "package_mirror: 'https://files.example/distro', ntp_servers: [time.example]";

fn closed(distro: &str, more_of_host: &str, more: &str) -> Project {
    let host = format!("host: {{{HOST}, {more_of_host}}}");
    site(distro, &format!("{REGISTRY}{CLOSED}{host}\n{more}"))
}

/// Each host once, with spaces between. The exit code and `ok` must agree with the list.
#[track_caller]
fn outside(project: &Project) -> String {
    let output = project.run("check --offline --json --no-secrets");
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let contacts = document["offline"]["outside"].as_array();
    let contacts = contacts.unwrap_or_else(|| panic!("{document}"));
    let mut hosts: Vec<_> = contacts
        .iter()
        .map(|it| it["host"].as_str().unwrap())
        .collect();
    hosts.dedup();
    assert_eq!(
        output.status.code(),
        Some(if hosts.is_empty() { 0 } else { 2 })
    );
    assert_eq!(document["ok"], hosts.is_empty());
    hosts.join(" ")
}

#[test]
fn a_plain_cluster_file_has_every_kind_of_outside_host_each_with_its_setting() {
    let output = site("rocky9", "").run("check --offline");
    assert_eq!(output.status.code(), Some(2));
    assert_has(str::from_utf8(&output.stderr).unwrap(), &["outside hosts"]);
    assert_has(
        str::from_utf8(&output.stdout).unwrap(),
        &[
            "github.com: k3s\n  run `cozybake bundle`",
            "get.helm.sh: helm",
            "ghcr.io: the installer chart",
            "ghcr.io: Cozystack's packages, for Flux",
            "quay.io: container images\n  give it a mirror",
            "cr.fluentbit.io: container images",
            "mirrors.rockylinux.org: packages of Rocky Linux 9 (first on server-1)\n  set `host.package_mirror`",
            "dl.rockylinux.org: headers",
            "rpm.rancher.io: k3s-selinux",
            "download.zfsonlinux.org: zfs",
            "pool.ntp.org: the time (first on server-1)\n  set `host.ntp_servers`",
            "telemetry.cozystack.io: usage reports\n  set `cozystack.telemetry: false`",
            "1.1.1.1: Kube-OVN",
            "acme-v02.api.letsencrypt.org: certificates\n  set `cozystack.issuer: selfsigned`",
            "spaas.drbd.io: a patch",
        ],
    );
}

#[test]
fn the_remedies_leave_no_host() {
    let debian = closed("debian12", "", "");
    assert_eq!(
        debian.ok("check --offline"),
        "No outside host.\n\nTaken for the site's own: files.example, reg.example, time.example\n"
    );
    assert_eq!(
        outside(&closed("rocky9", "", "")),
        "dl.fedoraproject.org download.zfsonlinux.org raw.githubusercontent.com rpm.rancher.io"
    );
    assert_eq!(
        outside(&closed("rocky9", "zfs: false, packages: [k3s-selinux]", "")),
        ""
    );
    assert_has(
        &closed("ubuntu2404", "", "").ok("check --offline"),
        &["No outside host", "motd.ubuntu.com: motd-news.timer"],
    );
}

#[test]
fn a_host_that_the_file_names_is_outside_if_it_is_public() {
    for (server, expected) in [
        ("10.1.2.3", ""),
        ("100.100.0.9", ""),
        ("ntp.org.example", ""),
        ("192.0.2.9", "192.0.2.9"),
        ("0.POOL.ntp.org.", "0.pool.ntp.org"),
    ] {
        let group = format!("agent_groups: [{{name: g, host: {{ntp_servers: ['{server}']}}}}]");
        assert_eq!(outside(&closed("debian12", "", &group)), expected);
    }
    for (more, expected) in [
        (
            "payload: {url: 'https://boot.s3.amazonaws.com/a'}",
            "boot.s3.amazonaws.com",
        ),
        ("proxy: {url: 'http://proxy.example:3128'}", ""),
        ("cloud_config: [own.yaml]", "deb.debian.org"),
        ("manifests: [pod.yaml]", ""),
    ] {
        let project = closed("debian12", "", more);
        project
            .write("own.yaml", "#cloud-config\npackages: [vim]")
            .write("pod.yaml", POD);
        assert_eq!(outside(&project), expected, "{more}");
    }
}

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a}, \
    spec: {containers: [{name: a, image: 'images.vendor.example/a:1'}]}}";

#[test]
fn a_registry_is_outside_until_it_has_a_mirror_and_no_fallback() {
    let project = closed("debian12", "", "manifests: [pod.yaml]");
    let file = project.write("pod.yaml", POD).read("cozybake.yaml");
    for changed in [
        file.replace("'*'", "ghcr.io"),
        file.replace("fallback: false", "fallback: true"),
    ] {
        project.write("cozybake.yaml", changed);
        assert_has(&outside(&project), &["docker.io", "images.vendor.example"]);
    }
}

#[test]
fn a_proxy_makes_no_host_an_inside_one() {
    let proxy = "proxy: {url: 'http://proxy.example:3128'}";
    assert_eq!(
        outside(&site("debian12", proxy)),
        outside(&site("debian12", ""))
    );
}
