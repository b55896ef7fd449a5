//! The keys that a user passes on to k3s, against the rest of the cluster file.

use std::net::IpAddr;

use super::{Flavour, REGISTRIES};
use crate::base::values::Address;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::config::k3s::PassedOn;
use crate::config::{Config, Role};

fn keys<'a>(config: &'a Config, machine: &'a Machine) -> PassedOn<'a> {
    config.passed_on(machine, machine.role)
}

/// The prefix length of the part of `pod_cidr` that each node is given.
pub(super) fn node_prefix_len(config: &Config, server: &Machine) -> u8 {
    let given = ["node-cidr-mask-size", "node-cidr-mask-size-ipv4"]
        .into_iter()
        .find_map(|name| {
            keys(config, server)
                .argument("kube-controller-manager-arg", name)?
                .parse()
                .ok()
        });
    given.unwrap_or(24).min(32)
}

fn place(cluster: &Cluster, machine: &Machine, key: &str) -> String {
    let (section, _) = cluster.config.k3s_or_rke2().config_of(machine.role);
    cluster.origin_of(
        machine,
        &format!("{}.{section}.{key}", cluster.config.engine),
    )
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    for key in ["disable-scheduler", "disable-controller-manager"] {
        if let Some(first) = cluster.servers().next()
            && cluster
                .servers()
                .all(|server| keys(config, server).is_on(key))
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
    if keys(config, machine).is_on("rootless") {
        report.error(
            at("rootless"),
            "Cozystack's network and storage cannot run `rootless`",
            "remove it",
        );
    }
    let key = "disable-apiserver-lb";
    if machine.role == Role::Agent
        && cluster.servers().len() > 1
        && keys(config, machine).is_on(key)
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
        && keys(config, machine)
            .value("private-registry")
            .is_some_and(|path| path != Flavour::of(config).path(REGISTRIES))
    {
        let message = format!(
            "{} would read this file in place of what `registries` says",
            config.engine
        );
        report.error(at("private-registry"), message, "keep one of the two");
    }
}

fn check_bind_address(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let key = "bind-address";
    let Some(bound) = keys(&cluster.config, machine)
        .value(key)
        .and_then(|text| text.parse::<IpAddr>().ok())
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
    let lists = keys(config, server).items("cluster-dns");
    let first = lists.first().and_then(|list| list.split(',').next());
    if let Some(Ok(ip)) = first.map(str::parse::<Address>)
        && !services.contains(&*ip)
        && !keys(config, server)
            .items("disable")
            .iter()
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
    if keys(config, server)
        .value(key)
        .is_some_and(|text| !is_range(&text))
    {
        report.error(
            place(cluster, server, key),
            "this is not a range of ports",
            "write it like 30000-32767",
        );
    }
}
