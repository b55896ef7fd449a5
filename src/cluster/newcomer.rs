//! What a node that is not listed yet would have to bring to the cluster's static network.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::{Cluster, addresses, layout};
use crate::config::netplan::Netplan;

/// Routers and switches usually have those below.
const FIRST_HOST: u128 = 10;

#[derive(Default)]
pub struct Needs {
    /// It needs an address in each. The first is that of its `ip`.
    subnets: Vec<IpNet>,
    /// Those of the layout that have no `match`.
    pub ethernets: Vec<Ethernet>,
    of_nodes: BTreeSet<IpAddr>,
    /// Every other address that the cluster file names.
    taken: Vec<RangeInclusive<IpAddr>>,
}

pub struct Ethernet {
    pub key: String,
    pub is_renamed: bool,
}

impl Cluster {
    /// `leased` is the address that it has now.
    pub fn needs_of_a_newcomer(&self, leased: IpAddr) -> Needs {
        let mut needs = Needs {
            taken: addresses::all_named(self),
            ..Needs::default()
        };
        for machine in &self.machines {
            let all = machine.static_network.iter().flat_map(|it| it.addresses());
            needs.of_nodes.extend(all.map(|(_, net)| net.addr()));
            needs.of_nodes.extend(machine.ip.map(|ip| IpAddr::V4(*ip)));
        }
        let network = &self.config.network;
        if let Some(mut layout) = self.layout() {
            needs.add_layout(layout.body(), self);
        } else if let Some(prefix) = network.prefix {
            let known = network.gateway.or(self.first_machine().ip);
            let inside = known.map_or(leased, |ip| IpAddr::V4(*ip));
            needs.subnets = vec![IpNet::new_assert(inside, prefix).trunc()];
            needs.taken.extend(known.map(|_| inside..=inside));
        }
        needs
    }
}

impl Needs {
    fn add_layout(&mut self, layout: &mut Netplan, cluster: &Cluster) {
        for (key, device) in &layout.ethernets {
            if device.r#match.is_none() && key.as_str() != "lo" {
                self.ethernets.push(Ethernet {
                    key: key.to_string(),
                    is_renamed: device.set_name.is_some(),
                });
            }
        }
        let mut gateways = Vec::new();
        for interface in layout.addressings() {
            let written = interface.addresses.iter().map(|item| *item.address);
            self.subnets.extend(written.filter(layout::is_subnet));
            let others = interface.gateways.iter().chain(interface.name_servers);
            self.taken.extend(others.map(|ip| **ip..=**ip));
            gateways.extend(interface.gateways);
        }
        self.subnets.sort_by_key(|subnet| {
            let mut ranges = cluster.node_cidrs.iter().map(|range| IpNet::V4(**range));
            let has_nodes = ranges.any(|range| range.contains(subnet) || subnet.contains(&range));
            let has_gateway = gateways.iter().any(|ip| subnet.contains(&**ip));
            (subnet.addr().is_ipv6(), !has_nodes, !has_gateway)
        });
    }

    /// One in each subnet that has room: the next after the nodes' and the `promised` ones.
    pub fn free_addresses(&self, promised: &BTreeSet<IpAddr>) -> Vec<IpAddr> {
        let free = |subnet: &IpNet| {
            let all = subnet.network()..=subnet.broadcast();
            let used = [&self.of_nodes, promised].map(|set| set.range(all.clone()).next_back());
            let has_many = subnet.max_prefix_len() - subnet.prefix_len() > 5;
            let first = match used.into_iter().flatten().max() {
                Some(highest) => after(*highest, 1),
                None => after(subnet.network(), if has_many { FIRST_HOST } else { 1 }),
            };
            self.first_free(first, subnet.broadcast())
        };
        self.subnets.iter().filter_map(free).collect()
    }

    fn first_free(&self, mut candidate: IpAddr, end: IpAddr) -> Option<IpAddr> {
        while candidate < end {
            match self.taken.iter().find(|range| range.contains(&candidate)) {
                Some(range) => candidate = after(*range.end(), 1),
                None => return Some(candidate),
            }
        }
        None
    }
}

fn after(ip: IpAddr, steps: u128) -> IpAddr {
    match ip {
        IpAddr::V4(ip) => Ipv4Addr::from_bits(ip.to_bits().saturating_add(steps as u32)).into(),
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits().saturating_add(steps)).into(),
    }
}
