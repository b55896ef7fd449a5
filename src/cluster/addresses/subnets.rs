//! An address within its subnet: not one of its ends or of those that a cloud keeps, and near the
//! nodes where it has to be.
//!
//! Only a static address shows a subnet for certain. `node_cidrs` is a guess at it, from which
//! warnings follow, and no errors.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::table::{Entry, Kind};
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::load_balancer::{Bgp, Peer};

struct Networks(BTreeSet<Ipv4Net>);

impl Networks {
    /// The widest, in which the fewest addresses are special.
    fn around(&self, ip: Ipv4Addr) -> Option<Ipv4Net> {
        let mut all = (0..=32).map(|length| Ipv4Net::new_assert(ip, length).trunc());
        all.find(|network| self.0.contains(network))
    }
}

struct Subnets {
    known: Networks,
    guessed: Networks,
}

impl Subnets {
    /// Beside public addresses alone, `node_cidrs` says nothing of the subnet.
    fn is_far(&self, ip: Ipv4Addr) -> bool {
        let can_tell = self.guessed.0.iter().any(|range| range.prefix_len() < 32);
        can_tell && self.known.around(ip).is_none() && self.guessed.around(ip).is_none()
    }
}

pub fn check(cluster: &Cluster, entries: &[Entry], report: &mut Report) {
    let written = entries.iter().filter(|entry| entry.kind == Kind::Network);
    let written = written.filter_map(|entry| entry.span.as_network());
    let subnets = Subnets {
        known: Networks(written.collect()),
        guessed: Networks(cluster.node_cidrs.iter().map(|range| range.0).collect()),
    };
    let balancer = cluster.config.load_balancer.as_ref();
    let bgp = balancer.and_then(|balancer| balancer.bgp.as_ref());
    for entry in entries {
        match entry.kind {
            Kind::Network => check_prefix(entry, &subnets.known, report),
            Kind::Route | Kind::Other | Kind::Public | Kind::Guarded => {}
            Kind::Pool if bgp.is_some() => {}
            Kind::Pool if subnets.is_far(entry.ip()) => report.warn(
                &entry.at,
                format!("{entry} is in no network of the nodes, and ARP does not cross a router"),
                "use `bgp`, or list their whole network in `network.node_cidrs`",
            ),
            Kind::Node | Kind::Vip if !cluster.may_be_a_nodes(entry.ip()) => {
                report_outside(entry, report);
            }
            _ => check_position(cluster, entry, &subnets, report),
        }
    }
    if let Some(bgp) = bgp {
        check_routers(bgp, &subnets, report);
    }
}

fn check_position(cluster: &Cluster, entry: &Entry, subnets: &Subnets, report: &mut Report) {
    for ip in BTreeSet::from([*entry.span.first, *entry.span.last]) {
        if let Some(subnet) = subnets.known.around(ip) {
            check_ends(entry, ip, subnet, true, report);
        } else if let Some(subnet) = subnets.guessed.around(ip)
            && !is_kept(cluster, entry, ip, subnet, report)
        {
            check_ends(entry, ip, subnet, false, report);
        }
    }
}

/// BGP to another AS takes one hop.
fn check_routers(bgp: &Bgp, subnets: &Subnets, report: &mut Report) {
    for (index, Peer { address, asn }) in bgp.peers.iter().enumerate() {
        if *asn != bgp.asn && subnets.is_far(**address) {
            report.warn(
                format!("load_balancer.bgp.peers.{index}"),
                format!("the router {address} of another AS is in no network of the nodes"),
                "give its address on their network, or list that in `network.node_cidrs`",
            );
        }
    }
}

fn report_outside(entry: &Entry, report: &mut Report) {
    if entry.kind == Kind::Vip {
        let hint = "give a free address on the servers' network";
        report.error(&entry.at, format!("{entry} is outside `node_cidrs`"), hint);
    } else {
        report.error(
            &entry.at,
            format!(
                "{entry} is outside `node_cidrs`, so the other nodes' firewalls would refuse it"
            ),
            "list every network that holds nodes in `network.node_cidrs`",
        );
    }
}

fn check_prefix(entry: &Entry, known: &Networks, report: &mut Report) {
    let own = entry.span.as_network().filter(|own| own.prefix_len() < 32);
    if let (Some(own), Some(widest)) = (own, known.around(entry.ip()))
        && own != widest
    {
        let message = format!("{entry} is a part of {widest}, which another interface has");
        report.warn(&entry.at, message, "use one prefix length on a link");
    }
}

fn check_ends(entry: &Entry, ip: Ipv4Addr, subnet: Ipv4Net, is_certain: bool, report: &mut Report) {
    let end = match ip {
        _ if subnet.prefix_len() > 30 => return,
        _ if ip == subnet.network() => "network",
        _ if ip == subnet.broadcast() => "broadcast",
        _ => return,
    };
    let message = format!("{ip} is the {end} address of {subnet}");
    if entry.kind == Kind::Pool {
        report.warn(
            &entry.at,
            message,
            "take it out of the pool, or a Service may get it",
        );
    } else if is_certain {
        report.error(&entry.at, message, "give an address between the two ends");
    } else {
        let hint = "choose another, or give the real subnet in `network.node_cidrs`";
        report.warn(&entry.at, message, hint);
    }
}

/// Reports it if so.
fn is_kept(
    cluster: &Cluster,
    entry: &Entry,
    ip: Ipv4Addr,
    subnet: Ipv4Net,
    report: &mut Report,
) -> bool {
    let provider = cluster.config.provider;
    // The cloud's own name server and gateway are among those that it keeps.
    let is_taken = matches!(
        entry.kind,
        Kind::Node | Kind::Interface | Kind::Vip | Kind::Pool
    );
    if !is_taken || !provider.keeps(ip, subnet) {
        return false;
    }
    let message = format!("`{provider}` keeps {ip} for itself in the subnet {subnet}");
    // What is kept in the widest subnet is kept in any other that holds it.
    let widest = provider.widest_subnet();
    let is_certain =
        widest.is_some_and(|length| provider.keeps(ip, Ipv4Net::new_assert(ip, length)));
    if is_certain && entry.kind != Kind::Pool {
        report.error(&entry.at, message, "choose another address");
    } else {
        let hint = "choose another address, or give the real subnet in `network.node_cidrs`";
        report.warn(&entry.at, message, hint);
    }
    true
}
