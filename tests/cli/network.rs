//! Static networks. The lab has cloud-init, networkd and NetworkManager judge what is written here.

use crate::common::{Project, assert_has};
use cozybake::for_tests::Document;
use serde_json::{Value, json};

const BONDED: &str = "\
network:
  version: 2
  renderer: networkd
  ethernets:
    left: {match: {macaddress: 52:54:00:12:34:56}, set-name: lan0}
    eno2: {}
  bonds:
    bond0:
      interfaces: [left, eno2]
      mtu: 9000
      parameters: {mode: active-backup, primary: left, mii-monitor-interval: 1s, fail-over-mac-policy: active}
  vlans:
    bond0.100:
      id: 100
      link: bond0
      addresses: [10.0.0.10/24]
      routes: [{to: default, via: 10.0.0.1}, {to: 10.9.0.0/16, via: 10.0.0.2, metric: 50}]
      nameservers: {addresses: [10.0.0.53], search: [example.com]}
";
const SHORT: &str = "network: {prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.53]}\nnodes:\n  - {name: n, role: server, ip: 10.0.0.10, mac: 52-54-00-AA-00-10}\n";

fn cluster(distro: &str, rest: &str) -> Project {
    Project::new(&format!("distro: {distro}\nprovider: metal\n{rest}"))
}

fn from_file(distro: &str, netplan: &str) -> Project {
    let project = cluster(
        distro,
        "nodes: [{name: n, role: server, ip: 10.0.0.10, network: net.yaml}]",
    );
    project.write("net.yaml", netplan);
    project
}

fn network_config(project: &Project) -> Value {
    project.ok("render --all -o out");
    Document::parse(None, &project.read("out/n/network-config"))
        .unwrap()
        .decode()
        .unwrap()
}

/// `eth0` with the node's address and more settings, and more sections.
fn eth0(settings: &str, sections: &str) -> String {
    format!(
        "{{ethernets: {{eth0: {{addresses: [10.0.0.10/24], {settings}}}, eth1: {{}}, eth2: {{}}}}, {sections}}}"
    )
}

#[test]
fn the_short_form_reaches_every_kind_of_system() {
    let debian = cluster("debian12", SHORT);
    let expected = json!({
        "match": {"macaddress": "52:54:00:aa:00:10"},
        "dhcp4": false,
        "addresses": ["10.0.0.10/24"],
        "routes": [{"to": "0.0.0.0/0", "via": "10.0.0.1"}],
        "nameservers": {"addresses": ["10.0.0.53"]},
    });
    assert_eq!(
        network_config(&debian),
        json!({"version": 2, "ethernets": {"ether0": expected}})
    );
    assert_eq!(
        debian.read("out/n/meta-data"),
        "# Written by cozybake.\ninstance-id: cozystack-n\nlocal-hostname: \"n\"\n"
    );

    let subnet = json!({"type": "static", "address": "10.0.0.10/24", "gateway": "10.0.0.1", "dns_nameservers": ["10.0.0.53"]});
    let physical = json!({"type": "physical", "name": "ether0", "mac_address": "52:54:00:aa:00:10", "subnets": [subnet]});
    assert_eq!(
        network_config(&cluster("rocky9", SHORT)),
        json!({"version": 1, "config": [physical]})
    );

    assert_eq!(
        cluster("flatcar", SHORT)
            .node("n")
            .file("/etc/systemd/network/10-cozybake-ether0.network"),
        "[Match]\nPermanentMACAddress=52:54:00:aa:00:10\n\n[Network]\nDHCP=no\nAddress=10.0.0.10/24\nDNS=10.0.0.53\n\n\
         [Route]\nDestination=0.0.0.0/0\nGateway=10.0.0.1\n"
    );
    for distro in ["fcos", "microos"] {
        let node = cluster(distro, SHORT).node("n");
        let keyfile = node
            .0
            .files
            .iter()
            .find(|file| file.path.ends_with("ether0.nmconnection"))
            .unwrap();
        assert_eq!(keyfile.mode, 0o600);
        assert_has(
            node.file(&keyfile.path),
            &[
                "mac-address=52:54:00:aa:00:10",
                "route1=0.0.0.0/0,10.0.0.1\ndns=10.0.0.53;",
            ],
        );
    }
}

#[test]
fn references_follow_a_renamed_interface_and_times_become_milliseconds() {
    let netplan = network_config(&from_file("ubuntu2404", BONDED));
    let parameters = json!({"mode": "active-backup", "mii-monitor-interval": 1000, "primary": "lan0", "fail-over-mac-policy": "active"});
    assert_eq!(netplan["bonds"]["bond0"]["parameters"], parameters);
    assert_eq!(
        netplan["bonds"]["bond0"]["interfaces"],
        json!(["lan0", "eno2"])
    );

    let bond = &network_config(&from_file("rocky10", BONDED))["config"][2];
    assert_eq!(
        [
            &bond["params"]["bond-fail_over_mac"],
            &bond["params"]["bond-fail-over-mac"]
        ],
        ["active"; 2]
    );

    let flatcar = from_file("flatcar", BONDED).node("n");
    let unit = |name: &str| flatcar.file(&format!("/etc/systemd/network/10-cozybake-{name}"));
    assert_has(
        unit("lan0.link"),
        &["PermanentMACAddress=52:54:00:12:34:56", "Name=lan0"],
    );
    assert_has(unit("lan0.network"), &["Bond=bond0\nPrimarySlave=true"]);
    assert_has(
        unit("bond0.netdev"),
        &["MIIMonitorSec=1000ms", "FailOverMACPolicy=active"],
    );
    assert_has(unit("bond0.network"), &["MTUBytes=9000", "VLAN=bond0.100"]);
}

#[test]
fn a_network_means_the_same_inline_bare_or_saved_on_windows() {
    let expected = network_config(&from_file("debian13", BONDED));
    let bare = BONDED.replace("network:\n", "");
    for text in [
        bare.clone(),
        format!("\u{feff}---\n{}", BONDED.replace('\n', "\r\n")),
    ] {
        assert_eq!(network_config(&from_file("debian13", &text)), expected);
    }
    let inline = format!(
        "nodes:\n- name: n\n  role: server\n  ip: 10.0.0.10\n  network:\n{}",
        bare.replace("\n  ", "\n      ")
    );
    assert_eq!(
        network_config(&cluster(
            "debian13",
            &inline.replace("\n  version", "\n      version")
        )),
        expected
    );
    let old = network_config(&from_file(
        "debian13",
        &eth0("gateway4: 10.0.0.1, dhcp4: no", ""),
    ));
    assert_eq!(
        old["ethernets"]["eth0"]["routes"],
        json!([{"to": "0.0.0.0/0", "via": "10.0.0.1"}])
    );
}

#[test]
fn seeds_carry_the_network_and_user_data_alone_says_that_it_cannot() {
    let project = from_file("rocky9", BONDED);
    project.ok("render --all -o out");
    project.ok("iso -o seed.iso");
    assert_eq!(
        project.ok("inspect seed.iso network-config"),
        project.read("out/n/network-config")
    );
    project.ok("iso --layout config-drive -o drive.iso");
    assert_has(
        &project.ok("inspect drive.iso openstack/latest/network_data.json"),
        &[r#""vlan_id": 100"#],
    );
    assert_has(
        &String::from_utf8_lossy(&project.run("render").stderr),
        &["which user-data cannot carry"],
    );

    let on_aws = |distro| Project::new(&format!("distro: {distro}\nprovider: aws\n{SHORT}"));
    assert_has(
        &on_aws("rocky9").refused("render"),
        &["delivers only user-data"],
    );
    assert!(
        on_aws("flatcar")
            .node("n")
            .has("/etc/systemd/network/10-cozybake-ether0.network")
    );
}

#[test]
fn a_network_that_could_not_come_up_is_refused_with_its_place() {
    let bond = |settings: &str| eth0("", &format!("bonds: {{bond0: {{{settings}}}}}"));
    for (netplan, message) in [
        (bond("interfaces: [eth1, eth9]"), "`eth9` is not declared"),
        (bond("interfaces: [eth0]"), "so it cannot have addresses"),
        (
            bond("interfaces: [eth1, eth1]"),
            "the member `eth1` is used twice",
        ),
        (bond("mtu: 9000"), "a bond needs members"),
        (
            bond("interfaces: [eth1], parameters: {lacp-rate: fast}"),
            "`lacp-rate` needs `mode: 802.3ad`",
        ),
        (
            bond("interfaces: [eth1], parameters: {mode: lacp}"),
            "802.3ad",
        ),
        (
            bond("interfaces: [eth1], parameters: {mii-monitor-intervall: 100}"),
            "did you mean `mii-monitor-interval`?",
        ),
        (
            bond("interfaces: [eth1], parameters: {mode: active-backup, primary: eth2}"),
            "`primary` is not a member",
        ),
        (
            bond("interfaces: [eth1], id: 5"),
            "`id` means nothing under `bonds`",
        ),
        (
            eth0("", "bonds: {eth1: {interfaces: [eth2]}}"),
            "the name `eth1` is used twice",
        ),
        (
            eth0(
                "match: {macaddress: '52:54:00:00:00:01'}, set-name: eth1",
                "",
            ),
            "the name `eth1` is used twice",
        ),
        (
            eth0("set-name: lan0", ""),
            "`set-name` needs `match.macaddress`",
        ),
        (
            eth0("", "vlans: {v: {id: 4095, link: eth1}}"),
            "from 1 to 4094",
        ),
        (
            eth0(
                "",
                "vlans: {v: {id: 5, link: eth1}, w: {id: 5, link: eth1}}",
            ),
            "VLAN 5 on `eth1` is used twice",
        ),
        (
            eth0("", "vlans: {v: {id: 5, link: eth1, mtu: 9000}}"),
            "above the MTU of `eth1`",
        ),
        (
            eth0(
                "",
                "vlans: {v: {id: 5, link: br}}, bridges: {br: {interfaces: [v]}}",
            ),
            "built on a loop",
        ),
        (
            eth0(
                "",
                "vlans: {v: {id: 5, link: eth1, addresses: [10.0.0.10/25]}}",
            ),
            "the address 10.0.0.10 is used twice",
        ),
        (
            eth0(
                "",
                "vlans: {v: {id: 5, link: eth1, addresses: [10.1.0.10]}}",
            ),
            "write it like 10.0.0.10/24",
        ),
        (
            eth0(
                "",
                "vlans: {v: {id: 5, link: eth1, addresses: [10.1.0.0/24]}}",
            ),
            "not a machine's address",
        ),
        (
            eth0("", "vlans: {a-very-long-vlan-name: {id: 5, link: eth1}}"),
            "at most 15",
        ),
        (
            eth0("gateway4: 10.0.1.1", ""),
            "the gateway 10.0.1.1 is in no network of `eth0`",
        ),
        (
            eth0(
                "gateway4: 10.0.0.1, routes: [{to: default, via: 10.0.0.2}]",
                "",
            ),
            "0.0.0.0/0 with metric 0 is used twice",
        ),
        (
            eth0("routes: [{to: 10.9.0.1/16, via: 10.0.0.1}]", ""),
            "did you mean `10.9.0.0/16`?",
        ),
        (
            eth0("routes: [{to: '::/0', via: 10.0.0.1}]", ""),
            "different families",
        ),
        (
            eth0("nameservers: {search: [\"a\\nb=c\"]}", ""),
            "not a domain",
        ),
        (eth0("", "modems: {}"), "not supported"),
        (
            "version: 1\nconfig: [{type: physical}]".into(),
            "not netplan version 2",
        ),
        (String::new(), "has no interface"),
    ] {
        assert_has(
            &from_file("debian12", &netplan).refused("check"),
            &["net.yaml:1:", message],
        );
        if netplan.starts_with('{') {
            let inline = cluster(
                "debian12",
                &format!("nodes: [{{name: n, role: server, ip: 10.0.0.10, network: {netplan}}}]"),
            );
            let said = inline.refused("check");
            assert_has(&said, &["cozybake.yaml:3:", message]);
        }
    }
}

#[test]
fn the_nodes_own_address_must_be_beyond_doubt() {
    let with = |node: &str, addresses: &str| {
        let network = format!("{{ethernets: {{eth0: {addresses}}}}}");
        cluster(
            "debian12",
            &format!(
                "nodes:\n- {{name: s, role: server, ip: 10.0.0.9}}\n- {{name: n, role: agent, {node} network: {network}}}"
            ),
        )
    };
    for (node, addresses, message) in [
        (
            "ip: 10.0.0.10,",
            "{addresses: [10.0.0.11/24]}",
            "10.0.0.10 is on no interface of `n`",
        ),
        (
            "ip: 10.0.0.10,",
            "{addresses: [10.0.0.11/24], dhcp4: true}",
            "is on no interface",
        ),
        (
            "",
            "{addresses: [10.0.0.10/24, 10.0.0.11/24]}",
            "several addresses that could be the node's",
        ),
        (
            "",
            "{addresses: [10.5.0.10/24]}",
            "no IPv4 address in `node_cidrs`",
        ),
        (
            "",
            "{addresses: [10.0.0.9/24]}",
            "`n` and `s` would both have 10.0.0.9",
        ),
        (
            "",
            "{addresses: [10.0.0.10/24, 10.42.0.5/24]}",
            "inside `pod_cidr`",
        ),
    ] {
        assert_has(&with(node, addresses).refused("check"), &[message]);
    }
    with("ip: 10.0.0.10,", "{dhcp4: true}").ok("check");
    with("", "{addresses: [10.0.0.10/24, 192.168.7.10/24]}").ok("check");
    let group = "nodes: [{name: s, role: server, ip: 10.0.0.9}]\nagent_groups: [{name: g, network: net.yaml}]";
    assert_has(
        &cluster("debian12", group)
            .write("net.yaml", BONDED)
            .refused("check"),
        &["a group cannot share"],
    );
}

#[test]
fn a_short_form_that_would_do_nothing_or_harm_is_refused() {
    for (from, to, message) in [
        (
            "prefix: 24, ",
            "",
            "`gateway` has no effect without `prefix`",
        ),
        ("24", "33", "not a usable prefix length"),
        (
            "gateway: 10.0.0.1",
            "gateway: 10.0.1.1",
            "the gateway 10.0.1.1 is in no network",
        ),
        (
            "gateway: 10.0.0.1",
            "gateway: 10.0.0.10",
            "is the machine itself",
        ),
        (
            ", mac: 52-54-00-AA-00-10",
            "",
            "no node takes its address from `prefix`",
        ),
    ] {
        assert_has(
            &cluster("debian12", &SHORT.replace(from, to)).refused("check"),
            &[message],
        );
    }
}

#[test]
fn what_a_distro_would_drop_is_refused_there_and_kept_elsewhere() {
    for (distro, netplan, message) in [
        (
            "rocky9",
            eth0("routes: [{to: default, via: 10.7.0.1, on-link: true}]", ""),
            "would drop `on-link`",
        ),
        (
            "rocky9",
            eth0("routes: [{to: 10.7.0.0/24}]", ""),
            "a route without `via`",
        ),
        (
            "rocky10",
            eth0("", "vlans: {v: {id: 5, link: eth1, mtu: 1400}}"),
            "an MTU that differs",
        ),
        ("alma9", eth0("match: {name: 'en*'}", ""), "a name pattern"),
        (
            "leap15",
            eth0("", "vlans: {v: {id: 5, link: eth1}}"),
            "name it LINK.ID",
        ),
        (
            "fcos",
            eth0("nameservers: {addresses: ['2001:db8::53']}", ""),
            "a name server of a family",
        ),
    ] {
        assert_has(&from_file(distro, &netplan).refused("check"), &[message]);
        for other in ["ubuntu2404", "flatcar"] {
            from_file(other, &netplan).ok("check");
        }
    }
    let bridged = from_file(
        "debian12",
        &eth0("", "bridges: {br0: {interfaces: [eth1]}}"),
    );
    assert_has(
        &bridged.refused("iso --layout config-drive -o a.iso"),
        &["a config drive cannot carry a bridge"],
    );
}
