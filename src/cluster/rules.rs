//! Rules about names, roles and addresses that span several values.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use super::{Cluster, Machine};
use crate::base::values::{Address, Cidr};
use crate::base::yaml::Report;
use crate::config::Role;

/// Leaves room for `-255-255-255-255` in a 63-character node name.
const LONGEST_GROUP_NAME: usize = 47;
/// Every file names all of both.
const MAX_SERVERS: usize = 15;
const MAX_NODE_CIDRS: usize = 256;

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    unique(cluster, report, "name", |machine| Some(&machine.name));
    unique(cluster, report, "ip", |machine| machine.ip);
    unique(cluster, report, "public_ip", |machine| machine.public_ip);
    unique(cluster, report, "mac", |machine| machine.mac.as_ref());
    roles(cluster, report);
    ranges(cluster, report);
    if cluster.node_cidrs.len() > MAX_NODE_CIDRS {
        let message = format!("the nodes are in more than {MAX_NODE_CIDRS} networks");
        return report.error(
            "network.node_cidrs",
            message,
            "give fewer and wider ranges in `network.node_cidrs`",
        );
    }
    room_for_the_unaddressed(cluster, report);
    for machine in &cluster.machines {
        if machine.is_group {
            group(machine, report);
        } else if let Some(ip) = machine.ip {
            address(cluster, machine, ip, report);
        } else if machine.role == Role::Server && cluster.machines.len() > 1 {
            let message = format!(
                "the server `{}` has no `ip`, so the other machines cannot find it",
                machine.name
            );
            report.error(
                format!("{}.ip", machine.at),
                message,
                "list the server under `nodes`, with its `ip`",
            );
        }
    }
}

/// A machine without an `ip` takes the address that it has in `node_cidrs`.
fn room_for_the_unaddressed(cluster: &Cluster, report: &mut Report) {
    let is_taken = |range: &Cidr| {
        range.prefix_len() == 32
            && cluster
                .machines
                .iter()
                .any(|machine| machine.ip.is_some_and(|ip| *ip == range.addr()))
    };
    if let Some(machine) = cluster
        .machines
        .iter()
        .find(|machine| machine.ip.is_none() && machine.role == Role::Agent)
        && !cluster.node_cidrs.is_empty()
        && cluster.node_cidrs.iter().all(is_taken)
    {
        let message = format!(
            "`{}` has no `ip`, and `node_cidrs` holds only other nodes' addresses",
            machine.name
        );
        report.error(
            &machine.at,
            message,
            "list the network that it is in under `network.node_cidrs`",
        );
    }
}

fn unique<'a, T: Eq + Hash + Display>(
    cluster: &'a Cluster,
    report: &mut Report,
    key: &str,
    value: impl Fn(&'a Machine) -> Option<T>,
) {
    let mut owners: HashMap<T, &Machine> = HashMap::new();
    for (machine, value) in cluster
        .machines
        .iter()
        .filter_map(|machine| Some((machine, value(machine)?)))
    {
        match owners.get(&value) {
            Some(first) => {
                let message = format!("duplicate {key} `{value}`: `{}` has it already", first.name);
                report.error(
                    format!("{}.{key}", machine.at),
                    message,
                    format!("give each machine its own `{key}`"),
                );
            }
            None => drop(owners.insert(value, machine)),
        }
    }
}

fn roles(cluster: &Cluster, report: &mut Report) {
    let mut are_all_known = true;
    for machine in cluster
        .machines
        .iter()
        .filter(|machine| !machine.is_group && machine.node.role.is_none())
    {
        are_all_known = false;
        report.error(
            format!("{}.role", machine.at),
            format!("`{}` has no `role`", machine.name),
            "add `role: server` or `role: agent`",
        );
    }
    let servers = cluster.servers().len();
    if are_all_known && servers == 0 {
        report.error(
            "nodes",
            "there is no server",
            "give at least one node `role: server`",
        );
    } else if servers > MAX_SERVERS {
        report.error(
            "nodes",
            format!("there are more than {MAX_SERVERS} servers"),
            "etcd is best with 3 or 5: make the rest agents",
        );
    } else if are_all_known && servers.is_multiple_of(2) {
        let message = format!(
            "{servers} servers, an even number, survive no more failures than {}",
            servers - 1
        );
        report.warn("nodes", message, "use 1, 3 or 5 servers");
    }
    if cluster
        .machines
        .iter()
        .all(|machine| machine.taints.iter().any(|taint| taint.keeps_pods_away()))
    {
        let at = format!("{}.taints", cluster.machines[0].at);
        report.error(
            at,
            "every machine is tainted, so Cozystack's installer could run nowhere",
            "add a machine without taints",
        );
    }
}

fn ranges(cluster: &Cluster, report: &mut Report) {
    let network = &cluster.config.network;
    let ranges = network.cluster_ranges();
    for (index, (key, range)) in ranges.iter().enumerate() {
        let nodes = network
            .node_cidrs
            .iter()
            .map(|range| ("node_cidrs", *range));
        for (other_key, other) in ranges[..index]
            .iter()
            .copied()
            .chain(nodes)
            .filter(|(_, other)| range.overlaps(other))
        {
            let written = if cluster
                .document
                .root
                .at(&format!("network.{key}"))
                .is_some()
            {
                key
            } else {
                other_key
            };
            report.error(
                format!("network.{written}"),
                format!("`{key}` {range} overlaps `{other_key}` {other}"),
                "move one of them",
            );
        }
        let (widest, narrowest) = if *key == "service_cidr" {
            (12, 27)
        } else {
            (8, 24)
        };
        if !(widest..=narrowest).contains(&range.prefix_len()) {
            let hint = format!("use a prefix length from {widest} to {narrowest}");
            report.error(
                format!("network.{key}"),
                format!("{range} is the wrong size for `{key}`"),
                hint,
            );
        }
    }
    if network
        .pod_gateway
        .is_some_and(|gateway| !network.pod_cidr.contains(&*gateway))
    {
        report.error(
            "network.pod_gateway",
            "the pod gateway is outside `pod_cidr`",
            "leave it out to get the first address",
        );
    }
    if matches!(
        cluster.config.api.port(),
        2378..=2380 | 10249 | 10250 | u16::MAX
    ) {
        report.error(
            "api.port",
            "this port or the next is not free on a server",
            "leave it out to get 6443",
        );
    }
}

fn address(cluster: &Cluster, machine: &Machine, ip: Address, report: &mut Report) {
    let at = || format!("{}.ip", machine.at);
    let ranges = cluster.config.network.cluster_ranges();
    if let Some((key, range)) = ranges.iter().find(|(_, range)| range.contains(&*ip)) {
        report.error(
            at(),
            format!("{ip} is inside `{key}` {range}"),
            format!("move `network.{key}` away from the nodes"),
        );
    } else if !cluster.node_cidrs.is_empty()
        && !cluster.node_cidrs.iter().any(|range| range.contains(&*ip))
    {
        let hint = "list every network that holds nodes in `network.node_cidrs`";
        report.error(
            at(),
            format!("{ip} is outside `node_cidrs`, so the other nodes' firewalls would refuse it"),
            hint,
        );
    }
}

fn group(group: &Machine, report: &mut Report) {
    let of_one_machine = [
        ("ip", group.ip.is_some()),
        ("public_ip", group.public_ip.is_some()),
        ("mac", group.mac.is_some()),
        ("role", group.node.role == Some(Role::Server)),
    ];
    for (key, _) in of_one_machine.iter().filter(|(_, is_set)| *is_set) {
        report.error(
            format!("{}.{key}", group.at),
            format!("an agent group cannot have this `{key}`"),
            "list that machine under `nodes`",
        );
    }
    if group.name.len() > LONGEST_GROUP_NAME {
        let hint = format!("use at most {LONGEST_GROUP_NAME} characters");
        report.error(
            format!("{}.name", group.at),
            "with an address added, this name would be too long",
            hint,
        );
    }
}
