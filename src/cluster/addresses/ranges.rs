//! The cluster's own ranges and those of special use, and what may lie in them.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::table::{Entry, Kind, Need};
use crate::base::values::Cidr;
use crate::base::yaml::Report;
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;
use crate::config::load_balancer::Span;

const fn range(a: u8, b: u8, length: u8) -> Cidr {
    Cidr(Ipv4Net::new_assert(Ipv4Addr::new(a, b, 0, 0), length))
}

const THIS_NETWORK: Cidr = range(0, 0, 8);
const LOOPBACK: Cidr = range(127, 0, 8);
const LINK_LOCAL: Cidr = range(169, 254, 16);
const RESERVED: Cidr = range(240, 0, 4);
const SPECIAL: [(Cidr, &str); 4] = [
    (LOOPBACK, "loopback"),
    (LINK_LOCAL, "link-local"),
    (range(224, 0, 4), "multicast"),
    (THIS_NETWORK, "reserved"),
];
/// What no host of the internet has.
const PRIVATE: [Cidr; 6] = [
    range(10, 0, 8),
    range(100, 64, 10),
    range(172, 16, 12),
    range(192, 168, 16),
    range(198, 18, 15),
    RESERVED,
];
/// Of every Hetzner server's public interface.
const HETZNER_GATEWAY: Ipv4Addr = Ipv4Addr::new(172, 31, 1, 1);

fn special_use(span: Span) -> Option<(Cidr, &'static str)> {
    let mut all = SPECIAL.into_iter();
    all.find(|(range, _)| span.overlaps(&Span::of(*range)))
}

pub fn check_clusters_own(cluster: &Cluster, report: &mut Report) {
    let network = &cluster.config.network;
    let own = network.cluster_ranges();
    let of_nodes = network
        .node_cidrs
        .iter()
        .map(|range| ("node_cidrs", *range));
    for (index, (key, range)) in own.into_iter().enumerate() {
        for (other_key, other) in own[..index].iter().copied().chain(of_nodes.clone()) {
            if range.overlaps(&other) {
                let is_written = cluster
                    .document
                    .root
                    .at(&format!("network.{key}"))
                    .is_some();
                report.error(
                    format!("network.{}", if is_written { key } else { other_key }),
                    format!("`{key}` {range} overlaps `{other_key}` {other}"),
                    "move one of them",
                );
            }
        }
        check_size(cluster, key, range, report);
    }
    for (key, range) in own.into_iter().chain(of_nodes) {
        check_use(cluster.config.provider, key, range, report);
    }
    if let Some(gateway) = network.pod_gateway {
        let pods = network.pod_cidr;
        let hint = "leave it out to get the first address";
        if !pods.contains(&*gateway) {
            report.error(
                "network.pod_gateway",
                "the pod gateway is outside `pod_cidr`",
                hint,
            );
        } else if [pods.network(), pods.broadcast()].contains(&gateway) {
            let message = format!("{gateway} is an end of `pod_cidr`, and cannot be a gateway");
            report.error("network.pod_gateway", message, hint);
        }
    }
}

fn check_size(cluster: &Cluster, key: &str, range: Cidr, report: &mut Report) {
    let at = format!("network.{key}");
    let (widest, narrowest) = if key == "service_cidr" {
        (12, 27)
    } else {
        (8, 24)
    };
    if !(widest..=narrowest).contains(&range.prefix_len()) {
        let hint = format!("use a prefix length from {widest} to {narrowest}");
        return report.error(at, format!("{range} is the wrong size for `{key}`"), hint);
    }
    let hosts = (1_usize << (32 - range.prefix_len())) - 2;
    let (nodes, room) = (cluster.machines.len(), hosts - 1);
    if key == "join_cidr" && nodes > room {
        let message =
            format!("`join_cidr` {range} has room for {room} nodes, and there are {nodes}");
        report.error(at, message, "use a wider range");
    } else if key == "service_cidr" && range.prefix_len() > 24 {
        let message = format!("{range} holds only {hosts} Services, which Cozystack may use up");
        report.warn(at, message, "use a wider range, as it cannot grow later");
    }
}

fn check_use(provider: Provider, key: &str, range: Cidr, report: &mut Report) {
    let at = format!("network.{key}");
    let hint = "use a part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16";
    let is_public = !PRIVATE.iter().any(|private| private.contains(&range.0));
    if let Some((special, purpose)) = special_use(Span::of(range)) {
        let message = format!("`{key}` {range} overlaps the {purpose} range {special}");
        report.error(at, message, hint);
    } else if key == "node_cidrs" {
        if is_public && range.prefix_len() < 16 {
            let message =
                format!("the nodes' firewalls would trust all public addresses in {range}");
            report.warn(at, message, "list only the networks that hold nodes");
        }
    } else if is_public {
        let message =
            format!("`{key}` {range} holds public addresses, which the cluster could not reach");
        report.warn(at, message, hint);
    } else if provider == Provider::Hetzner && range.contains(&HETZNER_GATEWAY) {
        let message = format!("`{key}` {range} holds Hetzner's gateway {HETZNER_GATEWAY}");
        report.warn(
            at,
            message,
            "move it, unless the servers have no public interface",
        );
    }
}

/// Whether it lies clear of these ranges. If not, it has been reported.
pub fn admit(cluster: &Cluster, entry: &Entry, report: &mut Report) -> bool {
    for (key, range) in cluster.config.network.cluster_ranges() {
        if entry.span.overlaps(&Span::of(range)) {
            report_in_cluster(entry, key, range, report);
            return false;
        }
    }
    if matches!(
        entry.kind,
        Kind::Route | Kind::Network | Kind::Other | Kind::Guarded
    ) {
        return true;
    }
    if RESERVED.contains(&entry.ip()) || THIS_NETWORK.contains(&entry.ip()) {
        let message = format!("{entry} is in a reserved range, which few systems route");
        report.warn(&entry.at, message, "check the address");
        return false;
    }
    let Some((special, purpose)) = special_use(entry.span) else {
        return true;
    };
    match (entry.kind, special) {
        (Kind::Server(..) | Kind::Gateway | Kind::Peer | Kind::Interface, LINK_LOCAL) => {
            return true;
        }
        (Kind::Server(..), LOOPBACK) => {
            let hint = "give an address that nodes can reach, unless each runs this server";
            report.warn(&entry.at, format!("{entry} is each node itself"), hint);
        }
        _ => report.error(
            &entry.at,
            format!("{entry} is in the {purpose} range {special}"),
            "give an address of the site's network",
        ),
    }
    false
}

fn report_in_cluster(entry: &Entry, key: &str, range: Cidr, report: &mut Report) {
    let is_inside = range.contains(&*entry.span.first) && range.contains(&*entry.span.last);
    let relation = if is_inside { "is inside" } else { "overlaps" };
    let message = format!("{entry} {relation} `{key}` {range}");
    let hint =
        format!("move `network.{key}` away from it: nodes route that range into the cluster");
    let may_work = match entry.kind {
        // The cluster's narrower route wins, and Services need no route of their own.
        Kind::Route if !is_inside || key == "service_cidr" => return,
        Kind::Network | Kind::Server(_, Need::FirstBoot) => true,
        Kind::Server(_, Need::MayBeService) => key == "service_cidr",
        // These only go into a certificate or a firewall rule.
        Kind::Public | Kind::Guarded => true,
        _ => false,
    };
    if may_work {
        report.warn(&entry.at, message, hint);
    } else {
        report.error(&entry.at, message, hint);
    }
}
