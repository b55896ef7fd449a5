//! `network.layout`, with each node's `addresses` and `macs`.

use crate::common::{Project, assert_has};
use crate::rules::{self, judge};

const LAYOUT: &str = "{ethernets: {eno1: {}, eno2: {}},
  bonds: {bond0: {interfaces: [eno1, eno2], parameters: {mode: 802.3ad, mii-monitor-interval: 100}}},
  vlans: {bond0.100: {id: 100, link: bond0, addresses: [10.0.0.0/24],
                      routes: [{to: default, via: 10.0.0.1}], nameservers: {addresses: [10.0.0.53]}},
          bond0.200: {id: 200, link: bond0, addresses: [10.1.0.0/24]}}}";
const SERVER: &str = "{name: s, role: server, ip: 10.0.0.10, addresses: [10.1.0.10], macs: {eno1: '52:54:00:00:00:01'}}";

fn layout() -> String {
    LAYOUT.replace('\n', " ")
}

/// The layout is on line 4, the server on line 6 and the agent on line 7.
fn rack(distro: &str, layout: &str, agent: &str) -> Project {
    let nodes = format!("nodes:\n  - {SERVER}\n  - {{name: a, role: agent, {agent}}}");
    rules::project(
        distro,
        "metal",
        &format!("network: {{layout: {layout}}}\n{nodes}"),
    )
}

fn files_of(project: &Project, node: &str) -> Vec<Vec<u8>> {
    project.ok("render --all -o out");
    let folder = project.path(&format!("out/{node}"));
    let mut tree = project.tree();
    tree.retain(|path, _| path.starts_with(&folder));
    assert!(tree.len() > 1);
    tree.into_values().collect()
}

#[test]
fn a_node_gets_what_it_would_with_the_layout_written_out() {
    let agent = "ip: 10.0.0.20, addresses: [10.1.0.20], macs: {eno2: 52-54-00-00-00-0B}";
    let written_out = layout().replace(".0.0/24", ".0.20/24").replace(
        "eno2: {}",
        "eno2: {match: {macaddress: '52:54:00:00:00:0b'}}",
    );
    for distro in ["debian13", "rocky10", "leap15", "flatcar", "fcos"] {
        let own = format!("ip: 10.0.0.20, network: {written_out}");
        let expected = files_of(&rack(distro, &layout(), &own), "a");
        let inline = rack(distro, &layout(), agent);
        let in_file = rack(distro, "rack.yaml", agent);
        in_file.write("rack.yaml", format!("network: {}", layout()));
        let second_rack = rack(distro, &layout(), &format!("{agent}, network: b.yaml"));
        second_rack.write("b.yaml", layout());
        for project in [inline, in_file, second_rack] {
            assert!(files_of(&project, "a") == expected, "{distro}");
        }
    }
}

#[test]
fn adding_an_agent_changes_no_other_nodes_files() {
    let project = rack(
        "debian13",
        &layout(),
        "ip: 10.0.0.20, addresses: [10.1.0.20]",
    );
    let before = ["s", "a"].map(|node| files_of(&project, node));
    let more = "  - {name: b, role: agent, addresses: [10.0.0.21, 10.1.0.21]}\n";
    project.write("cozybake.yaml", project.read("cozybake.yaml") + more);
    assert!(["s", "a"].map(|node| files_of(&project, node)) == before);
    let added = project.read("out/b/network-config");
    assert_has(&added, &["10.0.0.21/24", "10.1.0.21/24"]);
}

#[test]
fn what_is_wrong_with_a_node_is_reported_at_its_own_words() {
    let table = "ip: 10.0.0.20 => {name: a => `a` has no address in 10.1.0.0/24
        ip: 10.0.0.20, addresses: [10.1.0.20, 10.2.0.20] => 10.2.0.20 => is in no subnet
        ip: 10.0.0.20, addresses: [10.1.0.255] => 10.1.0.255 => is not a machine's address
        ip: 10.0.0.1, addresses: [10.1.0.20] => 10.0.0.1 => is the gateway
        ip: 10.0.0.20, addresses: [10.1.0.10] => 10.1.0.10 => `a` and `s` would both have
        addresses: [10.1.0.20, 10.0.0.10] => 10.0.0.10 => `a` and `s` would both have
        ip: 10.0.0.20, addresses: [10.1.0.20, 10.0.0.20] => 10.0.0.20] => has 10.0.0.20 already
        ip: 10.0.0.20, addresses: [10.1.0.20/24] => 10.1.0.20 => is not an address
        addresses: [10.0.0.20, 10.1.0.20], macs: {eno3: 52:54:00:00:00:02} => 52:54 => unknown ethernet
        addresses: [10.0.0.20, 10.1.0.20], macs: {eno2: 52:54:00:00:00:01} => 52:54 => `s` has it already
        addresses: [10.0.0.20, 10.1.0.20], macs: {eno1: 52:54:00:00:00:02, eno2: 52-54-00-00-00-02} => 52-54 => twice";
    for row in table.lines() {
        let [agent, word, message] = row.trim().split(" => ").collect::<Vec<_>>()[..] else {
            panic!("{row}");
        };
        for source in [&layout(), "rack.yaml"] {
            let project = rack("debian13", source, agent);
            let text = project.write("rack.yaml", layout()).read("cozybake.yaml");
            let column = text.lines().nth(6).unwrap().find(word).unwrap() + 1;
            let said = project.refused("check");
            assert_has(
                &said,
                &[&format!("cozybake.yaml:7:{column}: error: "), message],
            );
            assert_eq!(said.matches("error: ").count(), 1, "{said}");
        }
    }
}

#[test]
fn what_is_wrong_with_the_layout_is_reported_there_once() {
    let agent = "ip: 10.0.0.20, addresses: [10.1.0.20]";
    for (from, to, message) in [
        ("via: 10.0.0.1", "via: 10.9.0.1", "is in no network"),
        ("id: 200", "id: 100", "VLAN 100 on `bond0` is used twice"),
        ("[eno1, eno2]", "[eno1, eno3]", "`eno3` is not declared"),
        (
            "id: 200",
            "id: 200, critical: true",
            "not supported on Rocky",
        ),
        (
            "via: 10.0.0.1}",
            "via: 10.0.0.1}, {to: 10.42.0.0/16, via: 10.0.0.2}",
            "pod_cidr",
        ),
    ] {
        let said = rack("rocky10", &layout().replace(from, to), agent).refused("check");
        assert_has(&said, &["cozybake.yaml:4:", message]);
        assert_eq!(said.matches("error: ").count(), 1, "{said}");
    }
    let project = rack("rocky10", "rack.yaml", agent);
    project.write("rack.yaml", LAYOUT.replace("id: 200", "id: 5000"));
    assert_has(&project.refused("check"), &["rack.yaml:5:"]);
}

#[test]
fn a_layout_fits_the_rest_of_the_file() {
    let project = |text: &str| {
        let text = text.replace("LAYOUT", &layout()).replace("SERVER", SERVER);
        rules::project("debian13", "metal", &text)
    };
    judge(
        project,
        "network: {layout: LAYOUT}; nodes: [SERVER] => ok
         network: {layout: LAYOUT, prefix: 24}; nodes: [SERVER] => error: no effect beside `layout`
         network: {layout: LAYOUT}; nodes: [SERVER]; agent_groups: [{name: g}] => error: `g` has no address in
         network: {layout: LAYOUT}; nodes: [SERVER]; api: {vip: 10.0.0.10} => error: is the address of `s`
         network: {layout: LAYOUT}; nodes: [SERVER]; load_balancer: {addresses: [10.1.0.8/29]} => error: overlaps the node `s`
         network: {layout: LAYOUT, pod_cidr: 10.1.0.0/16}; nodes: [SERVER] => error: pod_cidr
         network: {layout: LAYOUT}; nodes: [{name: s, role: server, network: {ethernets: {e: {dhcp4: true}}}}] => error: none takes this
         network: {layout: {ethernets: {e: {dhcp4: true}}}}; nodes: [{name: s, role: server, ip: 10.0.0.10}]; agent_groups: [{name: g}] => ok
         network: {layout: {ethernets: {e: {dhcp4: true, set-name: lan}}}}; nodes: [{name: s, role: server}] => error: no MAC address for `e`
         network: {layout: {ethernets: {eno1: {addresses: [10.0.0.0/24, 10.1.0.0/24]}}}}; nodes: [SERVER] => warning: this layout has no default route
         nodes: [SERVER] => error: `addresses` has no effect without a netplan",
    );
}
