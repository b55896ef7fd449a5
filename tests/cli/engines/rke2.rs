//! RKE2 cannot be run here. These values are from its source.

use serde_json::{Value, json};

use super::four_nodes;
use crate::common::{Machine, assert_has};

fn config(machine: &Machine) -> Value {
    machine.objects("/etc/rancher/rke2/config.yaml").remove(0)
}

#[test]
fn a_server_has_only_keys_that_rke2_knows() {
    let server = four_nodes("rke2", "").node("server-1");
    let config = config(&server);
    assert_eq!(
        (&config["cni"], &config["ingress-controller"]),
        (&json!("none"), &json!("none"))
    );
    assert_eq!(
        (&config["disable-kube-proxy"], &config["cluster-domain"]),
        (&json!(true), &json!("cozy.local"))
    );
    assert!(
        config["disable"]
            .as_array()
            .unwrap()
            .contains(&json!("rke2-metrics-server"))
    );
    for dropped in [
        "flannel-backend",
        "disable-network-policy",
        "https-listen-port",
        "server",
    ] {
        assert_eq!(config[dropped], Value::Null, "{dropped}");
    }
    assert_eq!(server.env("API_PORT"), ["9345"]);
    assert_eq!(server.env("ENDPOINTS"), ["api.example.com:9345"]);
    let values = server
        .objects("/etc/cozybake/installer-values.yaml")
        .remove(0);
    assert_eq!(
        values["cozystack"],
        json!({"apiServerHost": "127.0.0.1", "apiServerPort": "6443"})
    );
    assert_eq!(server.env("SELINUX_ADDON")[0], "rke2-selinux");
    assert_has(
        &server.artifact("rke2", "url")[0],
        &["%2Brke2r1/rke2.linux-amd64.tar.gz"],
    );
    assert_has(
        server.file("/etc/systemd/system/rke2-server.service"),
        &[
            "cozybake-node rke2\nExecStartPre=/usr/local/bin/cozybake-node rke2-decided\nExecStart=/usr/local/bin/rke2 server",
        ],
    );
}

#[test]
fn hardening_is_the_cis_profile_with_our_own_admission() {
    let project = four_nodes("rke2", "hardening: cis");
    let server = project.node("server-2");
    let settings = config(&server);
    assert_eq!(settings["profile"], "cis");
    for key in ["pod-security-admission-config-file", "audit-policy-file"] {
        assert!(server.has(settings[key].as_str().unwrap()), "{key}");
    }
    assert!(
        !settings["kube-apiserver-arg"]
            .to_string()
            .contains("-file=")
    );
    assert_eq!(config(&project.node("agent-1"))["profile"], "cis");
}

#[test]
fn what_rke2_cannot_do_is_refused_with_the_reason() {
    for (settings, reason) in [
        (
            "rke2: {version: v1.36.2+k3s1}",
            "did you mean `v1.36.2+rke2r1`",
        ),
        (
            "rke2: {server_config: {cni: canal}}",
            "cozybake owns the rke2 key `cni`",
        ),
        (
            "rke2: {agent_config: {pause-imag: a}}",
            "did you mean `pause-image`",
        ),
        (
            "rke2: {agent_config: {flannel-iface: a}}",
            "is a key of k3s only",
        ),
    ] {
        assert_has(&four_nodes("rke2", settings).refused("check"), &[reason]);
    }
    let project = four_nodes(
        "rke2",
        "rke2: {server_config: {control-plane-resource-requests: [etcd-cpu=1]}}",
    );
    assert!(!project.messages("check").contains("control-plane-resource"));
    let file = project
        .read("cozybake.yaml")
        .replace("api: {", "api: {port: 7443, ");
    assert_has(
        &project.write("cozybake.yaml", file).refused("check"),
        &["always listens on 6443"],
    );
}
