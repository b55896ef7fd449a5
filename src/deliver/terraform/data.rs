//! What the module is told about the cluster.

use serde_json::{Value, json};

use super::balancers;
use super::layout::{Layout, Place};
use crate::base::yaml::Map;
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, Machine};
use crate::deliver::launch;
use crate::features::ports::{self, Party};

pub fn of(cluster: &Cluster, layout: &Layout) -> Value {
    let machines = |are_groups: bool| -> Map {
        let chosen = cluster
            .machines
            .iter()
            .filter(|machine| machine.is_group == are_groups);
        chosen
            .map(|one| {
                (
                    one.name.to_string(),
                    machine(cluster, one, layout.place_of(one)),
                )
            })
            .collect()
    };
    let port = |port: &ports::Port| {
        let [first, last] = if port.protocol == "icmp" {
            [None, None]
        } else {
            [Some(port.first), Some(port.last)]
        };
        json!({
            "name": format!("{} to {}", port.describe(), port.to),
            "protocol": port.protocol,
            "first": first,
            "last": last,
            "from": port.from.to_string(),
            "to": port.to.to_string(),
            "purpose": port.purpose,
        })
    };
    json!({
        "name": layout.name,
        "provider": cluster.config.provider,
        "first_server": cluster.founder().name,
        "vip": cluster.config.api.vip,
        "subnets": layout.subnets,
        "nodes": machines(false),
        "groups": machines(true),
        "balancers": balancers::of(cluster, layout),
        "ports": ports::table(cluster).iter().filter(|port| port.to != Party::Routers).map(port).collect::<Vec<_>>(),
    })
}

fn machine(cluster: &Cluster, machine: &Machine, place: &Place) -> Value {
    json!({
        "name": machine.name,
        "role": machine.role,
        "distro": machine.profile.name,
        "ip": place.ip,
        "public_ip": machine.public_ip,
        "subnet": place.subnet,
        "floating": launch::floating_addresses(cluster, machine),
        "data_disks": place.data_disks,
        "file": if machine.profile.format == Format::Ignition { "config.ign" } else { "user-data" },
    })
}
