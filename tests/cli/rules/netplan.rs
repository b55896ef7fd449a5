//! What only netplan reads is carried where the file goes to netplan, and is called unsupported
//! elsewhere. The lab has the real netplan judge both what is taken and what is refused.

use cozybake::for_tests::Document;
use serde_json::{Value, json};

use super::{judge, project};
use crate::common::{Project, assert_has};

/// An interface with the node's address and a way out, then more of `ethernets` and of the rest.
fn cluster(distro: &str, ethernets: &str, sections: &str) -> Project {
    let project = project(
        distro,
        "metal",
        "nodes: [{name: n, role: server, ip: 10.0.0.10, network: net.yaml}]",
    );
    let lan = "addresses: [10.0.0.10/24], gateway4: 10.0.0.1, nameservers: {addresses: [10.0.0.1]}";
    project.write(
        "net.yaml",
        format!("network:\n  ethernets: {{lan: {{{lan}}}, {ethernets}}}\n  {sections}"),
    );
    project
}

fn on(distro: &str) -> impl Fn(&str) -> Project {
    move |input| {
        let (ethernets, sections) = input.split_once(" | ").unwrap_or((input, ""));
        cluster(distro, ethernets, sections)
    }
}

fn written(project: &Project) -> Value {
    project.ok("render --all -o out");
    let text = project.read("out/n/network-config");
    Document::parse(None, &text).unwrap().decode().unwrap()
}

#[test]
fn netplans_own_keys_reach_netplan() {
    let netplan = written(&cluster(
        "ubuntu2404",
        "renderer: networkd, a: {renderer: networkd}, b: {match: {macaddress: '52:54:00:00:00:02'}, set-name: port},
         every-other-interface: {match: {driver: virtio_net}, dhcp4: yes, dhcp-identifier: MAC, dhcp4-overrides: {use-routes: no}}",
        "bonds: {bond0: {interfaces: [a], parameters: {gratuitious-arp: 2, resend-igmp: 3}}}
  bridges: {br0: {interfaces: [b], parameters: {path-cost: {b: 50}}, addresses: [{10.5.0.2/24: {label: 'br0:a'}}],
    routes: [{to: default, via: 10.5.0.1, table: 5}], routing-policy: [{from: 10.5.0.0/24, table: 5}]}}",
    ));
    assert_eq!(
        netplan["ethernets"]["every-other-interface"],
        json!({"match": {"driver": ["virtio_net"]}, "dhcp4": true, "dhcp-identifier": "mac", "dhcp4-overrides": {"use-routes": false}})
    );
    assert_eq!(
        netplan["bonds"]["bond0"]["parameters"],
        json!({"gratuitous-arp": 2, "resend-igmp": 3})
    );
    let bridge = &netplan["bridges"]["br0"];
    assert_eq!(
        bridge["parameters"],
        json!({"stp": true, "path-cost": {"port": 50}})
    );
    assert_eq!(
        bridge["addresses"],
        json!([{"10.5.0.2/24": {"label": "br0:a"}}])
    );
    assert_eq!(
        bridge["routes"],
        json!([{"to": "0.0.0.0/0", "via": "10.5.0.1", "table": 5}])
    );
    assert_eq!(
        bridge["routing-policy"],
        json!([{"from": "10.5.0.0/24", "table": 5}])
    );
}

#[test]
fn they_are_checked_like_any_other() {
    judge(
        on("debian13"),
        "a: {dhcp-identifer: mac} => error: unknown key `dhcp-identifer`
         a: {dhcp4-overrides: {use-route: no}} => error: unknown key `use-route`
         a: {table: 5} => error: `table` means nothing under `ethernets`
         a: {routing-policy: [{table: 5}]} => error: needs `from` or `to`
         a: {dhcp4: yes, dhcp6: yes, dhcp4-overrides: {use-dns: no}} => error: must be the same
         a: {openvswitch: {}} => error: not supported
         a: {} | dummy-devices: {d: {addresses: [10.42.0.1/32]}} => error: inside `pod_cidr`
         a: {} | tunnels: {t: {mode: gre, remote: 10.42.0.1}} => error: inside `pod_cidr`
         a: {} | bonds: {b: {interfaces: [a], parameters: {arp-interval: 9, arp-ip-targets: [10.43.0.1]}}} => error: inside `service_cidr`
         a: {} | tunnels: {t: {mode: gre}} => error: needs `remote`
         a: {} | vrfs: {v: {table: 5, interfaces: [b]}} => error: `b` is not declared
         a-label-that-is-no-name: {} => error: not an interface name
         a: {} | dummy-devices: {d: {addresses: [10.9.0.1/32]}} => ok",
    );
    judge(
        on("debian12"),
        "a: {} | dummy-devices: {d: {}} => error: needs netplan 0.107
         a: {ra-overrides: {use-dns: no}} => error: needs netplan 1.1
         a: {dhcp-identifier: mac} => ok",
    );
}

#[test]
fn elsewhere_they_are_unsupported_and_not_unknown() {
    for distro in ["rocky10", "flatcar", "fcos"] {
        judge(
            on(distro),
            "a: {dhcp4: yes, dhcp-identifier: mac} => error: `dhcp-identifier` is not supported
             a: {dhcp4: yes, routes: [{to: default, via: 10.5.0.1, table: 5}]} => error: `table` is not supported
             a: {dhcp4: yes} | dummy-devices: {d: {}} => error: `dummy-devices` is not supported
             a: {renderer: networkd} | bonds: {b: {interfaces: [a], parameters: {gratuitious-arp: 2}}} => ok",
        );
    }
    let project = cluster("debian13", "a: {wakeonlan: yes}", "");
    assert_has(
        &project.refused("iso --layout config-drive -o a.iso"),
        &["a config drive cannot carry `wakeonlan`"],
    );
    let said = cluster("debian13", "", "interfaces: {}").refused("check");
    assert!(
        said.contains("ethernets") && !said.contains("config,") && !said.contains("config\n"),
        "{said}"
    );
}

#[test]
fn the_loopback_interface_is_no_ethernet() {
    let address = "lo: {addresses: [10.9.0.1/32]}";
    for distro in ["fcos", "microos", "rocky9", "leap15"] {
        judge(
            on(distro),
            &format!("{address} => error: the loopback interface"),
        );
    }
    for distro in ["ubuntu2404", "flatcar"] {
        judge(
            on(distro),
            &format!("{address} => ok\nlo: {{dhcp4: yes}} => error: loopback"),
        );
    }
}

#[test]
fn what_cloud_init_makes_of_version_1_is_said() {
    judge(
        on("rocky9"),
        "a: {} => warning: still tries DHCP
         a: {dhcp4: yes, optional: yes} => warning: `optional` has no effect",
    );
    judge(on("leap15"), "a: {dhcp4: yes} => warning: routes depend");
    judge(
        on("ubuntu2404"),
        "a: {addresses: [10.5.0.2/24], gateway6: 10.5.0.1} => error: `gateway6` needs an IPv6 address",
    );
}
