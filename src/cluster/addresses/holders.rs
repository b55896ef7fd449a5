//! An address has one holder: a machine, the floating API address or a load balancer's pool. What
//! else names that address must make sense for that holder.

use std::collections::{BTreeMap, HashSet};

use super::table::{Entry, Kind};
use crate::base::values::Address;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::Role;
use crate::config::load_balancer::Span;

/// By first address. No two overlap.
struct Holders<'a>(BTreeMap<Address, &'a Entry<'a>>);

impl<'a> Holders<'a> {
    fn of(&self, span: Span) -> Option<&'a Entry<'a>> {
        let before = self.0.range(..=span.first).next_back();
        let within = self.0.range(span.first..=span.last).next();
        let mut near = before.into_iter().chain(within).map(|(_, holder)| *holder);
        near.find(|holder| holder.span.overlaps(&span))
    }
}

fn is_holder(entry: &Entry) -> bool {
    matches!(
        entry.kind,
        Kind::Node | Kind::Interface | Kind::Vip | Kind::Pool
    )
}

fn name_of(holder: &Entry) -> String {
    match (holder.owner, holder.kind) {
        (Some(machine), _) => format!("the node `{}`", machine.name),
        (None, Kind::Vip) => "`api.vip`".into(),
        (None, _) => "`load_balancer.addresses`".into(),
    }
}

pub fn check(cluster: &Cluster, entries: &[Entry], report: &mut Report) {
    let mut holders = Holders(BTreeMap::new());
    for entry in entries.iter().filter(|entry| is_holder(entry)) {
        match holders.of(entry.span) {
            Some(first) => report_second_holder(cluster, entry, first, report),
            None => drop(holders.0.insert(entry.span.first, entry)),
        }
    }
    let are_all_known = cluster.machines.iter().all(|machine| machine.ip.is_some());
    let public: HashSet<_> = cluster
        .machines
        .iter()
        .filter_map(|machine| machine.public_ip)
        .collect();
    let mut peers = HashSet::new();
    for entry in entries.iter().filter(|entry| !is_holder(entry)) {
        if let Some(holder) = holders.of(entry.span) {
            check_use(cluster, entry, holder, report);
        } else if entry.kind == Kind::External
            && are_all_known
            && !public.contains(&entry.span.first)
        {
            let hint = "give a node's address, or have your router send this one to a node";
            report.warn(&entry.at, format!("no node has {entry}"), hint);
        }
        if entry.kind == Kind::Peer && !peers.insert(entry.ip()) {
            report.error(&entry.at, format!("{entry} is listed twice"), "keep one");
        }
    }
}

fn report_second_holder(cluster: &Cluster, entry: &Entry, first: &Entry, report: &mut Report) {
    match (entry.kind, entry.owner, first.owner) {
        // Two equal values of `ip` are reported as such.
        (Kind::Node, ..) => {}
        (_, Some(machine), Some(other)) if machine.at == other.at => {}
        (_, Some(machine), Some(other)) => {
            let message = format!(
                "`{}` and `{}` would both have {entry}",
                machine.name, other.name
            );
            let share_a_layout = machine.network.is_none() && other.network.is_none();
            if share_a_layout || cluster.may_be_a_nodes(entry.ip()) {
                let hint =
                    "give each its own; a shared netplan names the subnet, such as 10.0.0.0/24";
                report.error(&entry.at, message, hint);
            } else {
                report.warn(
                    &entry.at,
                    message,
                    "change one, unless they are on separate links",
                );
            }
        }
        (Kind::Vip, _, Some(other)) => report.error(
            &entry.at,
            format!("{entry} is the address of `{}`", other.name),
            "give an address that no machine has",
        ),
        _ => report.error(
            &entry.at,
            format!("{entry} overlaps {}", name_of(first)),
            "give addresses that nothing else uses",
        ),
    }
}

fn check_use(cluster: &Cluster, entry: &Entry, holder: &Entry, report: &mut Report) {
    let verb = if holder.kind == Kind::Pool {
        "is in"
    } else {
        "is"
    };
    let message = || format!("{entry} {verb} {}", name_of(holder));
    let is_own = entry
        .owner
        .zip(holder.owner)
        .is_some_and(|(one, other)| one.at == other.at);
    let is_api = holder.kind == Kind::Vip || holder.owner.is_some_and(|it| it.role == Role::Server);
    let hint = match (entry.kind, holder.kind) {
        (Kind::Network | Kind::Route | Kind::Other, _) => return,
        (Kind::Gateway | Kind::Peer, Kind::Vip | Kind::Pool) => {
            return report.error(
                &entry.at,
                message(),
                "give the cluster addresses that nothing else uses",
            );
        }
        (Kind::Public | Kind::Gateway, _) if is_own => return,
        (Kind::Public | Kind::External, Kind::Vip)
        | (Kind::External, Kind::Node | Kind::Interface) => return,
        (Kind::Endpoint, _) if is_api => return check_endpoints_port(cluster, entry, report),
        (Kind::Endpoint, _) => "give a server's address, `api.vip`, or a load balancer of your own",
        (Kind::External | Kind::Public, Kind::Pool) => {
            "take it out of the pool, or a Service may get it"
        }
        (Kind::Public, _) => "give the address under which this node is reached",
        (Kind::Guarded, _) => "remove it, or pods cannot reach its port 80",
        _ => {
            "correct it, unless you run that server there yourself and the first boot can do without it"
        }
    };
    report.warn(&entry.at, message(), hint);
}

fn check_endpoints_port(cluster: &Cluster, entry: &Entry, report: &mut Report) {
    let port = cluster.config.api.port();
    let url = cluster.shared_api_url().unwrap_or_default();
    if !url.ends_with(&format!(":{port}")) {
        let message = format!("{entry} leads straight to the servers, which listen on port {port}");
        report.warn(&entry.at, message, "leave out the port, or set `api.port`");
    }
}
