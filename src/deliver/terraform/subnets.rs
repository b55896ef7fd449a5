//! The subnets of a module's own network. One that exists never changes, as that would replace
//! every machine in it.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use crate::base::values::Cidr;
use crate::cluster::{Cluster, Machine};

/// Of a subnet that is cut from a wider range. No cloud refuses it.
const WIDEST: u8 = 16;

pub fn of(cluster: &Cluster, before: &[Cidr]) -> Vec<Cidr> {
    let mut subnets = Vec::new();
    // The first is the network's own range, so it stays for as long as any other does.
    if let [first, others @ ..] = before
        && before.iter().any(|subnet| is_in_use(cluster, subnet))
    {
        subnets.push(*first);
        subnets.extend(others.iter().filter(|subnet| is_in_use(cluster, subnet)));
    }
    let ranges = outermost_ranges(cluster);
    for range in &ranges {
        if !subnets.iter().any(|subnet| subnet.overlaps(range)) {
            subnets.push(*range);
        }
    }
    // A range that has grown gets further subnets only where it has nodes.
    for ip in cluster.machines.iter().filter_map(|machine| machine.ip) {
        if holding(&subnets, *ip).is_none()
            && let Some(range) = holding(&ranges, *ip)
        {
            subnets.extend(widest_free_block(range, *ip, &subnets));
        }
    }
    if subnets.is_empty() {
        subnets.push(free_private_range(cluster));
    }
    subnets
}

pub fn for_machine(
    cluster: &Cluster,
    machine: &Machine,
    subnets: &[Cidr],
    before: Option<Cidr>,
) -> Cidr {
    if let Some(subnet) = machine.ip.and_then(|ip| holding(subnets, *ip)) {
        return subnet;
    }
    if let Some(subnet) = before
        && subnets.contains(&subnet)
        && is_in_use(cluster, &subnet)
    {
        return subnet;
    }
    let trusted = subnets.iter().find(|subnet| is_trusted(cluster, subnet));
    let in_use = || subnets.iter().find(|subnet| is_in_use(cluster, subnet));
    *trusted.or_else(in_use).unwrap_or(&subnets[0])
}

/// Whether the nodes admit each of its addresses.
pub fn is_trusted(cluster: &Cluster, subnet: &Cidr) -> bool {
    let ranges = &cluster.node_cidrs;
    ranges.is_empty() || ranges.iter().any(|range| range.contains(&subnet.0))
}

fn is_in_use(cluster: &Cluster, subnet: &Cidr) -> bool {
    let ranges = &cluster.node_cidrs;
    ranges.is_empty() || ranges.iter().any(|range| range.overlaps(subnet))
}

fn holding(ranges: &[Cidr], ip: Ipv4Addr) -> Option<Cidr> {
    ranges.iter().copied().find(|range| range.contains(&ip))
}

fn widest_free_block(range: Cidr, ip: Ipv4Addr, subnets: &[Cidr]) -> Option<Cidr> {
    (range.prefix_len().max(WIDEST)..=32)
        .map(|length| Cidr(Ipv4Net::new_assert(ip, length).trunc()))
        .find(|block| !subnets.iter().any(|subnet| subnet.overlaps(block)))
}

/// The first holds the first server.
fn outermost_ranges(cluster: &Cluster) -> Vec<Cidr> {
    let all = &cluster.node_cidrs;
    let mut ranges = all.clone();
    ranges.retain(|range| {
        !all.iter()
            .any(|other| other != range && other.contains(&range.0))
    });
    let founder = cluster.founder().ip;
    ranges.sort_by_key(|range| (!founder.is_some_and(|ip| range.contains(&*ip)), *range));
    ranges
}

fn free_private_range(cluster: &Cluster) -> Cidr {
    let private = [[10, 0, 0, 0], [172, 16, 0, 0], [192, 168, 0, 0]]
        .map(|start| Cidr(Ipv4Net::new_assert(start.into(), 24)));
    let used = cluster.config.network.cluster_ranges();
    let is_free = |range: &Cidr| used.iter().all(|(_, used)| !used.overlaps(range));
    private.into_iter().find(is_free).unwrap_or(private[0])
}
