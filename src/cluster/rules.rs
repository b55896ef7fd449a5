//! Rules about names and roles, and the order of all rules that span several values.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use super::{
    Cluster, Machine, addresses, capacity, disks, join, logins, ports, reservations, urls, vip,
};
use crate::base::values::{Address, Cidr};
use crate::base::yaml::Report;
use crate::config::Role;
use crate::config::cozystack::CLUSTER_DOMAIN;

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
    join::check(cluster, report);
    join::check_engine_sections(cluster, report);
    capacity::check_pods(cluster, report);
    ports::check(&cluster.config, report);
    urls::check(&cluster.config, report);
    logins::check(cluster, report);
    host_names(cluster, report);
    if cluster.node_cidrs.len() > MAX_NODE_CIDRS {
        let message = format!("the nodes are in more than {MAX_NODE_CIDRS} networks");
        return report.error(
            "network.node_cidrs",
            message,
            "give fewer and wider ranges in `network.node_cidrs`",
        );
    }
    room_for_the_unaddressed(cluster, report);
    addresses::check(cluster, report);
    vip::check(cluster, report);
    for machine in &cluster.machines {
        disks::check(machine, report);
        reservations::check(cluster, machine, report);
        if machine.is_group {
            group(machine, report);
        } else if machine.ip.is_none() && machine.role == Role::Server && cluster.machines.len() > 1
        {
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
    if cluster.config.join.is_some() {
        return;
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

fn host_names(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    let is_internal = |host: &str| {
        host.ends_with(".svc")
            || host == CLUSTER_DOMAIN
            || host.ends_with(&format!(".{CLUSTER_DOMAIN}"))
    };
    let endpoint = config.api.endpoint.as_ref().map(|endpoint| endpoint.host());
    let root = config
        .cozystack
        .root_host
        .as_ref()
        .map(|host| host.as_str());
    for (at, host) in [("api.endpoint", endpoint), ("cozystack.root_host", root)] {
        if let Some(host) = host.filter(|host| is_internal(host)) {
            let message = format!("`{host}` has a meaning only inside the cluster");
            report.warn(at, message, "give a name of your own domain");
        }
    }
    if let Some(Ok(ip)) = root.map(str::parse::<Address>) {
        let message = format!("{ip} is not a domain, and services get names under it");
        report.warn(
            "cozystack.root_host",
            message,
            "give a domain whose names lead to it",
        );
    }
    for machine in &cluster.machines {
        if !machine.is_group && machine.name.as_str() == "localhost" {
            let message = "to every other machine, this name means itself";
            report.warn(format!("{}.name", machine.at), message, "choose another");
        }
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
