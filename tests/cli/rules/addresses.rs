//! Every address of the file against all the others.

use super::{four_nodes, judge, on_metal, project};
use crate::common::{Project, assert_has};

const SERVER: &str = "nodes:\n- {name: s, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01'}";
const WAY_OUT: &str = "gateway4: 10.0.0.1, nameservers: {addresses: [10.0.0.53]}";

fn short_form(keys: &str) -> Project {
    on_metal(&format!("network: {{{keys}}}\n{SERVER}"))
}

fn beside_short_form(more: &str) -> Project {
    on_metal(&format!(
        "network: {{prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.53]}}\n{SERVER}\n{more}"
    ))
}

fn with_second_interface(settings: &str) -> Project {
    on_metal(&format!(
        "nodes: [{{name: s, role: server, ip: 10.0.0.10, network: {{ethernets: {{
           lan: {{addresses: [10.0.0.10/24], {WAY_OUT}}}, {settings}}}}}}}]"
    ))
}

#[test]
fn the_sites_servers_lie_outside_the_clusters_ranges() {
    judge(
        four_nodes,
        "proxy: {url: 'http://10.42.3.3:3128'} => error: 10.42.3.3 is inside `pod_cidr`
         proxy: {url: 'http://p.example.com', https_url: 'http://100.64.0.9'} => error: inside `join_cidr`
         storage: {nfs: {server: 10.42.3.4, share: /a}} => error: inside `pod_cidr`
         host: {ntp_servers: [10.42.0.123]} => error: inside `pod_cidr`
         registries: {mirrors: {quay.io: ['http://10.42.0.5:5000']}} => error: inside `pod_cidr`
         api: {endpoint: 10.43.0.1} => error: inside `service_cidr`
         cozystack: {external_ips: [10.43.0.80]} => error: inside `service_cidr`
         load_balancer: {addresses: [10.41.0.0-10.44.0.0]} => error: overlaps `pod_cidr`
         registries: {mirrors: {quay.io: ['http://10.43.0.5:5000']}} => warning: inside `service_cidr`
         helm: {url: 'https://10.42.0.5'} => warning: inside `pod_cidr`
         payload: {url: 'https://100.64.0.5/boot'} => warning: inside `join_cidr`
         storage: {nfs: {server: 10.44.0.1, share: /a}} => ok",
    );
    judge(
        short_form,
        "prefix: 24, gateway: 10.0.0.1, dns: [10.42.9.9] => error: 10.42.9.9 is inside `pod_cidr`
         prefix: 8, gateway: 10.0.0.1, dns: [10.0.0.1] => warning: 10.0.0.0/8 overlaps `pod_cidr`",
    );
    judge(
        with_second_interface,
        "b: {addresses: [10.5.0.2/24], routes: [{to: 10.42.7.0/24, via: 10.5.0.1}]} => error: inside `pod_cidr`
         b: {addresses: [10.5.0.2/24], routes: [{to: 10.0.0.0/8, via: 10.5.0.1}]} => ok",
    );
}

#[test]
fn an_address_has_one_holder() {
    judge(
        beside_short_form,
        "api: {vip: 10.0.0.1} => error: the gateway 10.0.0.1 is `api.vip`
         load_balancer: {addresses: [10.0.0.1-10.0.0.9]} => error: the gateway 10.0.0.1 is in `load_balancer.addresses`
         load_balancer: {addresses: [10.0.0.20-10.0.0.30, 10.0.0.30]} => error: overlaps `load_balancer.addresses`
         api: {vip: 10.0.0.25}; load_balancer: {addresses: [10.0.0.20-10.0.0.30]} => error: overlaps `api.vip`
         load_balancer: {addresses: [10.0.0.50-10.0.0.60]} => warning: the name server 10.0.0.53 is in
         - {name: a, role: agent, ip: 10.0.0.1, mac: '52:54:00:00:00:02'} => error: is the machine itself
         - {name: a, role: agent, network: {ethernets: {e: {dhcp4: true, match: {macaddress: '52:54:00:00:00:01'}}}}} => error: `s` has it already
         - {name: a, role: agent, public_ip: 10.0.0.10} => warning: is the node `s`
         - {name: a, role: agent, ip: 10.0.0.21, public_ip: 10.0.0.21, mac: '52:54:00:00:00:02'} => ok
         load_balancer: {addresses: [10.0.0.2-10.0.0.9, 10.0.0.11]} => ok",
    );
    judge(
        four_nodes,
        "proxy: {url: 'http://10.0.0.20:3128'} => warning: the proxy 10.0.0.20 is the node `agent-1`
         api: {endpoint: 10.0.0.20} => warning: is the node `agent-1`
         api: {endpoint: '10.0.0.10:8443'} => warning: listen on port 6443
         api: {vip: 10.0.0.5, endpoint: '10.0.0.5:443'} => warning: listen on port 6443
         cozystack: {external_ips: [10.0.0.99]} => warning: no node has 10.0.0.99
         host: {metadata_addresses: [10.0.0.10]} => warning: is the node `server-1`
         api: {vip: 10.0.0.5, endpoint: 10.0.0.5}; cozystack: {external_ips: [10.0.0.5, 10.0.0.20]} => ok
         cozystack: {external_ips: [10.0.0.99]}; agent_groups: [{name: g}] => ok",
    );
}

#[test]
fn routers_are_reachable_and_are_not_the_cluster() {
    let with_peers = |peers: &str| {
        four_nodes(&format!(
            "load_balancer: {{addresses: [10.9.0.0/24], bgp: {{asn: 65001, peers: [{peers}]}}}}"
        ))
    };
    judge(
        with_peers,
        "{address: 10.9.0.1, asn: 65000} => error: is in `load_balancer.addresses`
         {address: 10.0.0.1, asn: 65000}, {address: 10.0.0.1, asn: 65002} => error: listed twice
         {address: 10.7.0.1, asn: 65000} => warning: in no network of the nodes
         {address: 10.7.0.1, asn: 65001} => ok
         {address: 10.0.0.1, asn: 65000} => ok",
    );
}

#[test]
fn a_networks_first_and_last_addresses_are_nobodys() {
    judge(
        beside_short_form,
        "api: {vip: 10.0.0.255} => error: the broadcast address of 10.0.0.0/24
         storage: {nfs: {server: 10.0.0.0, share: /a}} => error: the network address of 10.0.0.0/24
         load_balancer: {addresses: [10.0.0.128/25]} => warning: the broadcast address",
    );
    judge(
        short_form,
        "prefix: 24, gateway: 10.0.0.255, dns: [10.0.0.1] => error: the broadcast address
         prefix: 23, gateway: 10.0.0.255, dns: [10.0.1.0] => ok",
    );
    judge(
        four_nodes,
        "api: {vip: 10.0.0.255} => warning: the broadcast address of 10.0.0.0/24
         api: {vip: 10.0.0.255}; network: {node_cidrs: [10.0.0.0/16]} => ok
         load_balancer: {addresses: [192.168.9.8/29]} => warning: in no network of the nodes
         network: {pod_gateway: 10.42.0.0} => error: cannot be a gateway",
    );
}

#[test]
fn a_cloud_keeps_some_addresses_of_each_subnet() {
    let server_on = |input: &str| {
        let (provider, ip) = input.split_once(' ').unwrap();
        let node = format!("nodes: [{{name: s, role: server, ip: {ip}}}]");
        project("ubuntu2404", provider, &node)
    };
    judge(
        server_on,
        "aws 10.0.0.3 => error: `aws` keeps 10.0.0.3
         aws 10.0.1.3 => warning: `aws` keeps 10.0.1.3
         aws 10.0.0.4 => ok
         azure 10.0.0.2 => error: `azure` keeps
         gcp 10.0.0.254 => warning: `gcp` keeps
         oci 10.0.0.1 => error: `oci` keeps
         oci 10.0.0.2 => ok
         hetzner 203.0.113.1 => ok
         metal 10.0.0.1 => ok
         metal 169.254.3.4 => error: link-local
         metal 255.255.255.0 => warning: reserved",
    );
}

#[test]
fn ranges_are_possible_and_hold_the_nodes() {
    judge(
        four_nodes,
        "network: {pod_cidr: 10.42.0.0/23} => error: room for 2 nodes, and there are 4
         network: {pod_cidr: 10.42.0.0/22} => ok
         network: {pod_cidr: 10.42.0.0/22}; agent_groups: [{name: g}] => error: room for 4 nodes
         network: {pod_cidr: 10.42.0.0/21}; agent_groups: [{name: g}] => warning: only 4 machines
         network: {pod_cidr: 10.42.0.0/23}; k3s: {server_config: {kube-controller-manager-arg: node-cidr-mask-size=26}} => ok
         network: {pod_cidr: 127.0.0.0/16} => error: loopback
         network: {join_cidr: 169.254.0.0/16} => error: link-local
         network: {node_cidrs: [10.0.0.0/24, 224.0.0.0/8]} => error: multicast
         load_balancer: {addresses: [127.0.0.0/24]} => error: loopback
         network: {pod_cidr: 172.42.0.0/16} => warning: public addresses
         network: {pod_cidr: 198.18.0.0/16, service_cidr: 240.0.0.0/16} => ok
         network: {service_cidr: 10.43.0.0/26} => warning: only 62 Services",
    );
    let many = |network: &str| {
        let agent = |number| format!("- {{name: a{number}, role: agent}}\n");
        let agents: String = (0..300).map(agent).collect();
        on_metal(&format!("network: {{{network}}}\n{SERVER}\n{agents}"))
    };
    judge(
        many,
        "dns: [] => warning: room for 256 nodes, and there are 301
         pod_cidr: 10.44.0.0/15, join_cidr: 100.64.0.0/24 => error: room for 253 nodes
         pod_cidr: 10.44.0.0/15 => ok",
    );
}

#[test]
fn a_static_network_needs_a_way_out_and_a_name_server() {
    judge(
        short_form,
        "prefix: 24 => warning: no default route
         prefix: 24 => warning: no name server
         prefix: 24, gateway: 10.0.0.1 => warning: no name server
         prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.1] => ok",
    );
    let only = |settings: &str| {
        on_metal(&format!(
            "nodes: [{{name: s, role: server, network: {{ethernets: {{e: {{{settings}}}}}}}}}]"
        ))
    };
    judge(
        only,
        "addresses: [10.0.0.10/24] => warning: no default route
         addresses: [10.0.0.10/24], gateway4: 10.0.0.1 => warning: no name server
         dhcp4: true, nameservers: {addresses: [127.0.0.53]} => warning: each node itself
         addresses: [10.0.0.10/24], routes: [{to: default}] => warning: has no gateway
         dhcp4: true => ok",
    );
}

#[test]
fn the_floating_address_goes_on_the_interface_of_its_network() {
    let cluster = |api: &str, private: [&str; 3]| {
        let server = |(number, private): (u8, &str)| {
            format!(
                "- {{name: s{number}, role: server, ip: 10.0.0.{number}, network: {{ethernets: {{{private} addresses: [10.0.0.{number}/24]}},
                    wan: {{addresses: [198.51.100.{number}/24], gateway4: 198.51.100.1, nameservers: {{addresses: [198.51.100.1]}}}}}}}}}}\n"
            )
        };
        let servers: String = (10..).zip(private).map(server).collect();
        on_metal(&format!("api: {{vip: 10.0.0.5, {api}}}\nnodes:\n{servers}"))
    };
    let first = cluster("", ["lan: {"; 3]).node("s10");
    let daemon = first.objects("/etc/cozybake/platform/05-vip.yaml").pop();
    assert_has(
        &daemon.unwrap().to_string(),
        &[r#"{"name":"vip_interface","value":"lan"}"#],
    );
    judge(
        |last| cluster("", ["lan: {", "lan: {", last]),
        "eth1: { => error: must be named
         lan: {match: {macaddress: '52:54:00:00:00:03'}, => error: must be named
         x: {match: {macaddress: '52:54:00:00:00:03'}, set-name: lan, => ok",
    );
    judge(
        |api| cluster(api, ["lan: {"; 3]),
        "vip_interface: wan => warning: is in the network of `lan`
         vip_interface: a-name-that-is-too-long => error: not an interface name
         vip_interface: lan => ok",
    );
}

#[test]
fn a_clash_is_found_among_thousands_of_nodes_and_pools() {
    let address =
        |network: u32, number: u32| format!("10.{network}.{}.{}", number / 250, number % 250 + 2);
    let agent = |number| {
        format!(
            "- {{name: a{number}, role: agent, ip: {}}}\n",
            address(1, number)
        )
    };
    let agents: String = (0..4000).map(agent).collect();
    let mut pools: Vec<_> = (0..4000).map(|number| address(2, number)).collect();
    pools.push(address(1, 2500));
    let project = on_metal(&format!(
        "network: {{pod_cidr: 10.128.0.0/11, node_cidrs: [10.0.0.0/14]}}\nload_balancer: {{addresses: [{}]}}\n{SERVER}\n{agents}",
        pools.join(", ")
    ));
    let said = project.refused("check");
    assert_has(&said, &["10.1.10.2 overlaps the node `a2500`"]);
    assert_eq!(said.matches("hint:").count(), 1, "{said}");
}
