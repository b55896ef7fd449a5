//! What `check` says that a provider will not do.

use super::on;
use crate::common::{Project, assert_has};

fn with_disks(provider: &str, disks: &str) -> Project {
    Project::new(&format!(
        "distro: ubuntu2404\nprovider: {provider}\n\
         nodes: [{{name: s, role: server, data_disks: [{disks}]}}]"
    ))
}

#[test]
fn addresses_that_move_by_arp_are_a_finding_where_the_cloud_ignores_it() {
    let (vip, balancer) = (
        "api: {vip: 10.0.0.5}\n",
        "load_balancer: {addresses: [10.0.0.99]}\n",
    );
    for cloud in ["aws", "oci", "gcp", "azure", "hetzner", "digitalocean"] {
        let said = on(cloud, &format!("{vip}{balancer}")).messages("check");
        assert_eq!(said.matches("announces by ARP").count(), 2, "{said}");
        assert_has(&said, &["`api.endpoint`", "`cozystack.ingress_on_servers`"]);
        for variable in ["`api_balancer`", "`ingress_balancer`"] {
            assert_eq!(said.contains(variable), matches!(cloud, "aws" | "oci"));
        }
    }
    let routed = balancer.replace(
        '}',
        ", bgp: {asn: 64512, peers: [{address: 10.0.0.30, asn: 64513}]}}",
    );
    for project in [on("aws", &routed), on("openstack", vip), on("metal", vip)] {
        assert!(!project.messages("check").contains("ARP"));
    }
}

#[test]
fn an_image_that_would_not_read_its_file_is_a_finding() {
    for (distro, provider, lacking) in [
        ("rocky10", "gcp", Some("cloud-init")),
        ("debian12", "gcp", Some("cloud-init")),
        ("microos", "openstack", Some("Ignition")),
        ("microos", "azure", Some("Ignition")),
        ("flatcar", "oci", Some("Ignition")),
        ("ubuntu2404", "gcp", None),
        ("flatcar", "gcp", None),
        ("microos", "metal", None),
    ] {
        let project = Project::new(&format!("distro: {distro}\nprovider: {provider}"));
        let said = project.messages("check");
        match lacking {
            Some(reader) => assert_has(&said, &[":1:9: warning", reader, "hint: use an image"]),
            None => assert!(!said.contains("image"), "{said}"),
        }
    }
}

#[test]
fn a_disks_name_must_suit_its_cloud() {
    for (provider, disk, better) in [
        ("aws", "/dev/nvme1n1", "/dev/sdf"),
        ("oci", "/dev/sdb", "/dev/oracleoci/oraclevdb"),
        ("openstack", "virtio-abc", "/dev/vdb"),
    ] {
        assert_has(
            &with_disks(provider, disk).messages("check"),
            &["warning", better],
        );
        assert!(
            !with_disks(provider, better)
                .messages("check")
                .contains("warning")
        );
    }
    let too_many: Vec<_> = (1..=22).map(|n| format!("/dev/nvme{n}n1")).collect();
    for (provider, disks, reason) in [
        ("oci", "/dev/oracleoci/oraclevda", "boot volume"),
        ("oci", "/dev/oracleoci/data", "oraclevdb"),
        ("aws", "/dev/oracleoci/oraclevdb", "only on OCI"),
        ("aws", "/dev/sdf, /dev/xvdf", "the same volume"),
        ("aws", &too_many.join(", "), "21"),
    ] {
        assert_has(&with_disks(provider, disks).refused("check"), &[reason]);
    }
}

#[test]
fn check_says_what_a_launch_will_need_as_terraform_does() {
    let more = "  - {name: far, role: agent, ip: 10.0.0.30, public_ip: 203.0.113.9}
network: {node_cidrs: [172.16.0.0/12, 10.0.0.0/24]}\n";
    for call in ["check", super::WRITE] {
        assert_has(
            &on("aws", more).messages(call),
            &[
                "you must hold it on `aws`",
                "cannot make the subnet 172.16.0.0/12",
            ],
        );
    }
    assert_has(
        &on("digitalocean", "").messages("check"),
        &["picks each machine's address"],
    );
    let with_network = "distro: debian12\nprovider: openstack
network: {prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.1]}
nodes: [{name: s, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01'}]";
    assert_has(
        &Project::new(with_network).messages("check"),
        &["static network"],
    );
}
