//! What the module's load balancers would lead to. Its variables decide whether they are made.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::layout::Layout;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::engine;
use crate::features::ports::Party;

pub fn of(cluster: &Cluster, layout: &Layout) -> Value {
    json!({"api": api(cluster, layout), "ingress": ingress(cluster, layout)})
}

/// The endpoint, unless it is an address: the cloud chooses that of a load balancer.
pub fn api_host(cluster: &Cluster) -> Option<&str> {
    let host = cluster.config.api.endpoint.as_ref()?.host();
    host.parse::<Ipv4Addr>().is_err().then_some(host)
}

/// Those on whose own address the ingress listens. A public address does not count, as the cloud
/// translates it before a packet arrives.
pub fn ingress_nodes(cluster: &Cluster) -> Vec<&Machine> {
    let addresses = cluster.ingress_addresses();
    let is_on_servers = cluster.config.cozystack.ingress_on_servers;
    let listens = |machine: &&Machine| match machine.ip {
        Some(ip) => addresses.contains(&ip),
        None => is_on_servers && machine.role == Role::Server,
    };
    cluster.machines.iter().filter(listens).collect()
}

fn api(cluster: &Cluster, layout: &Layout) -> Value {
    let (api, facts) = (&cluster.config.api, engine::of(&cluster.config).facts());
    let own_port = api
        .endpoint
        .as_ref()
        .and_then(|endpoint| endpoint.split_once(':')?.1.parse().ok());
    let port = own_port.unwrap_or(api.port());
    let mut listeners = vec![listener(port, api.port(), Party::Admins, Party::Servers)];
    // There a first server asks whether its cluster exists already.
    let joining = facts.join_port;
    if ![port, api.port()].contains(&joining) {
        listeners.push(listener(joining, joining, Party::Nodes, Party::Servers));
    }
    json!({
        "host": api_host(cluster),
        "listeners": listeners,
        "nodes": names_by_subnet(cluster.servers().collect(), layout),
        "is_needed_by_nodes": facts.local_api_port.is_none(),
    })
}

fn ingress(cluster: &Cluster, layout: &Layout) -> Value {
    let root_host = cluster.config.cozystack.root_host.as_ref();
    let listeners = [80, 443].map(|port| listener(port, port, Party::Anyone, Party::Nodes));
    json!({
        "host": root_host.map(|host| format!("*.{host}")),
        "listeners": listeners,
        "nodes": names_by_subnet(ingress_nodes(cluster), layout),
    })
}

fn listener(port: u16, node_port: u16, from: Party, to: Party) -> Value {
    json!({"port": port, "node_port": node_port, "from": from.to_string(), "to": to.to_string()})
}

/// On AWS a load balancer sits in the subnet of each zone's first node. With older subnets first,
/// a node in a new subnet does not move it.
fn names_by_subnet(mut machines: Vec<&Machine>, layout: &Layout) -> Vec<String> {
    machines.sort_by_key(|machine| {
        let own = layout.place_of(machine).subnet;
        layout.subnets.iter().position(|subnet| *subnet == own)
    });
    let names = machines.iter().map(|machine| machine.name.to_string());
    names.collect()
}
