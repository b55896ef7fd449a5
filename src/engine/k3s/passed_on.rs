//! The keys that a user passes on to k3s, against the rest of the cluster file.

use std::net::IpAddr;

use serde_json::Value;

use super::keys;
use crate::base::values::Address;
use crate::base::yaml::{self, Report};
use crate::cluster::{Cluster, Machine};
use crate::config::{Config, Role};

/// What one machine gets for a key: the cluster's items, then its own.
fn items<'a>(config: &'a Config, machine: &'a Machine, key: &str) -> impl Iterator<Item = String> {
    let maps = [&config.k3s, &machine.k3s].map(|section| section.config_of(machine.role).1);
    let entries = maps.into_iter().flatten();
    let values = entries.filter(move |(written, _)| written.trim_end_matches('+') == key);
    values
        .flat_map(|(_, value)| keys::items(value))
        .filter_map(|item| match item {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        })
}

fn value(config: &Config, machine: &Machine, key: &str) -> Option<String> {
    items(config, machine, key).last()
}

/// The value of one `name=value` among a key's items. A name alone means true.
fn argument(config: &Config, machine: &Machine, key: &str, name: &str) -> Option<String> {
    let values = items(config, machine, key).filter_map(|item| {
        let item = item.trim_start_matches('-');
        let (written, value) = item.split_once('=').unwrap_or((item, "true"));
        if written == name {
            Some(value.to_owned())
        } else {
            None
        }
    });
    values.last()
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|text| text == "1" || yaml::as_bool(&text) == Some(true))
}

/// The prefix length of the part of `pod_cidr` that each node is given.
pub(super) fn node_prefix_len(config: &Config, server: &Machine) -> u8 {
    let given = ["node-cidr-mask-size", "node-cidr-mask-size-ipv4"]
        .into_iter()
        .find_map(|name| {
            argument(config, server, "kube-controller-manager-arg", name)?
                .parse()
                .ok()
        });
    given.unwrap_or(24).min(32)
}

fn place(cluster: &Cluster, machine: &Machine, key: &str) -> String {
    let (section, _) = machine.k3s.config_of(machine.role);
    cluster.origin_of(machine, &format!("k3s.{section}.{key}"))
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    for key in ["disable-scheduler", "disable-controller-manager"] {
        if let Some(first) = cluster.servers().next()
            && cluster
                .servers()
                .all(|server| is_true(value(config, server, key)))
        {
            let message = format!("no server would run the {}", &key["disable-".len()..]);
            report.error(place(cluster, first, key), message, "remove it");
        }
    }
    for machine in &cluster.machines {
        check_switches(cluster, machine, report);
        check_bind_address(cluster, machine, report);
    }
    cluster
        .servers()
        .for_each(|server| check_services(cluster, server, report));
}

fn check_switches(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let config = &cluster.config;
    let at = |key| place(cluster, machine, key);
    if is_true(value(config, machine, "rootless")) {
        report.error(
            at("rootless"),
            "Cozystack's network and storage cannot run `rootless`",
            "remove it",
        );
    }
    let key = "disable-apiserver-lb";
    if machine.role == Role::Agent
        && cluster.servers().len() > 1
        && is_true(value(config, machine, key))
    {
        report.error(
            at(key),
            "Cilium on an agent reaches the API through this balancer",
            "remove it",
        );
    }
    let registries = &config.registries;
    let has_own_file =
        registries.embedded || !registries.mirrors.is_empty() || !registries.auth.is_empty();
    if has_own_file
        && value(config, machine, "private-registry").is_some_and(|path| path != super::REGISTRIES)
    {
        let message = "k3s would read this file in place of what `registries` says";
        report.error(at("private-registry"), message, "keep one of the two");
    }
}

fn check_bind_address(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let key = "bind-address";
    let Some(bound) =
        value(&cluster.config, machine, key).and_then(|text| text.parse::<IpAddr>().ok())
    else {
        return;
    };
    let is_its_own = machine.ip.is_none_or(|ip| bound == *ip);
    if machine.role == Role::Server && !bound.is_unspecified() && !is_its_own {
        let message = format!(
            "{bound} is not an address of `{}` that the other nodes dial",
            machine.name
        );
        let hint = "remove it, or give each server its own `ip` here";
        report.error(place(cluster, machine, key), message, hint);
    }
}

fn check_services(cluster: &Cluster, server: &Machine, report: &mut Report) {
    let (config, services) = (&cluster.config, cluster.config.network.service_cidr);
    let lists: Vec<_> = items(config, server, "cluster-dns").collect();
    let first = lists.first().and_then(|list| list.split(',').next());
    if let Some(Ok(ip)) = first.map(str::parse::<Address>)
        && !services.contains(&*ip)
        && !items(config, server, "disable")
            .any(|parts| parts.split(',').any(|part| part == "coredns"))
    {
        report.error(
            place(cluster, server, "cluster-dns"),
            format!("{ip} is outside `service_cidr` {services}, so CoreDNS could not have it"),
            "leave it out to get the tenth address",
        );
    }
    let key = "service-node-port-range";
    let is_range = |text: &str| match text.split_once(['-', '+']) {
        Some((first, last)) => matches!((first.parse::<u16>(), last.parse::<u16>()),
            (Ok(first), Ok(last)) if first <= last || text.contains('+')),
        None => text.parse::<u16>().is_ok(),
    };
    if value(config, server, key).is_some_and(|text| !is_range(&text)) {
        report.error(
            place(cluster, server, key),
            "this is not a range of ports",
            "write it like 30000-32767",
        );
    }
}
