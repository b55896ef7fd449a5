//! What `apply` does without a cluster, and the labels that it reads from nodes. The lab has the
//! rest.

use crate::common::{ED25519_KEY, Project, assert_has};

fn label(project: &Project, node: &str, key: &str) -> Option<String> {
    let labels = project.node(node).k3s()["node-label"].take();
    let mut labels = labels.as_array()?.iter();
    labels.find_map(|label| Some(label.as_str()?.strip_prefix(key)?.to_owned()))
}

#[test]
fn a_nodes_label_follows_its_own_settings_and_not_the_platform() {
    let built = |more: &str| {
        let project = Project::four_nodes(more);
        ["server-1", "agent-1"].map(|node| label(&project, node, "cozybake/built=").unwrap())
    };
    let plain = built("");
    for more in [
        "  - {name: agent-2, role: agent}",
        "load_balancer: {addresses: [10.0.0.200/30]}",
        "cozystack: {version: 1.5.4, root_host: a.example.com, ingress: true, telemetry: false}",
    ] {
        assert_eq!(built(more), plain, "{more}");
    }
    for more in [
        &format!("ssh_authorized_keys: [{ED25519_KEY}]"),
        "host: {ntp_servers: [time.example.com]}",
        "network: {node_cidrs: [10.0.0.0/16]}",
    ] {
        let other = built(more);
        assert!(other[0] != plain[0] && other[1] != plain[1], "{more}");
    }
}

#[test]
fn a_node_names_the_ranges_that_it_trusts_unless_they_are_the_default() {
    let trusts = |more| label(&Project::four_nodes(more), "agent-1", "cozybake/trusts=");
    assert_eq!(trusts(""), None);
    assert_eq!(
        trusts("network: {node_cidrs: [10.0.0.0/24, 10.1.0.0/16]}").unwrap(),
        "10.0.0.0-24_10.1.0.0-16"
    );
    assert_eq!(trusts("host: {firewall: open}").unwrap(), "0.0.0.0-0");
}

#[test]
fn it_needs_a_cluster_file_an_address_and_one_intention() {
    assert_has(&Project::empty().refused("apply"), &["cozybake init"]);
    let project = Project::new("distro: rocky10");
    assert_has(&project.refused("apply --yes"), &["--server"]);
    assert_has(
        &project.refused("apply --yes --dry-run"),
        &["cannot be used with"],
    );
}
