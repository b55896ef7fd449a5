//! The interface on which servers announce `api.vip`.

use std::net::IpAddr;

use super::{Cluster, Machine};
use crate::base::yaml::Report;
use crate::config::netplan::InterfaceName;
use crate::network::Interface;

/// A server's interface on the network of `api.vip`, as far as its static network shows.
fn carrier<'a>(cluster: &Cluster, server: &'a Machine) -> Option<&'a Interface> {
    let vip = IpAddr::from(*cluster.config.api.vip?);
    let mut addresses = server.static_network.as_ref()?.addresses();
    let (interface, _) = addresses.find(|(_, network)| network.contains(&vip))?;
    Some(interface)
}

/// Without a name, kube-vip takes the interface that has the default route.
fn needs_a_name(cluster: &Cluster) -> bool {
    cluster.servers().any(|server| {
        let both = carrier(cluster, server).zip(server.static_network.as_ref());
        both.is_some_and(|(carrier, model)| {
            model.way_out().is_none_or(|way| way.name != carrier.name)
        })
    })
}

fn carriers_name<'a>(cluster: &Cluster, server: &'a Machine) -> Option<&'a str> {
    carrier(cluster, server)?.real_name(server.profile.network)
}

impl Cluster {
    /// As given, or else as the servers' networks ask for.
    pub fn vip_interface(&self) -> Option<&str> {
        if let Some(given) = &self.config.api.vip_interface {
            return Some(given);
        }
        if !needs_a_name(self) {
            return None;
        }
        let name = carriers_name(self, self.servers().next()?)?;
        if self
            .servers()
            .all(|server| carriers_name(self, server) == Some(name))
        {
            Some(name)
        } else {
            None
        }
    }
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let api = &cluster.config.api;
    let Some(vip) = api.vip else {
        if api.vip_interface.is_some() {
            let message = "there is no `api.vip` for this interface";
            report.error("api.vip_interface", message, "add one, or remove this");
        }
        return;
    };
    if let Some(given) = &api.vip_interface {
        let name = given.parse::<InterfaceName>();
        report.accept("api.vip_interface", name);
        if given.as_str() == "lo" {
            let hint = "name the interface on the servers' network";
            report.error(
                "api.vip_interface",
                "no other machine hears ARP on `lo`",
                hint,
            );
        }
    } else if needs_a_name(cluster) && cluster.vip_interface().is_none() {
        report.error(
            "api.vip",
            format!("the interface on the network of {vip} does not have the default route, so it must be named"),
            "set `api.vip_interface`",
        );
    }
    let homes: Vec<_> = cluster
        .node_cidrs
        .iter()
        .filter(|range| range.contains(&*vip))
        .collect();
    for server in cluster.servers() {
        let name = &server.name;
        let is_near = server
            .ip
            .is_none_or(|ip| homes.iter().any(|range| range.contains(&*ip)));
        let is_all_static = server
            .static_network
            .as_ref()
            .is_some_and(|model| !model.has_dhcp4());
        if carrier(cluster, server).is_none() && !homes.is_empty() && (is_all_static || !is_near) {
            report.warn(
                "api.vip",
                format!("{vip} is in no network of `{name}`, and ARP does not cross a router"),
                "put the servers on one network, or use a load balancer with `api.endpoint`",
            );
        }
        if let (Some(given), Some(real)) = (&api.vip_interface, carriers_name(cluster, server))
            && given.as_str() != real
        {
            let message = format!("on `{name}`, {vip} is in the network of `{real}`");
            report.warn("api.vip_interface", message, format!("write `{real}`"));
        }
    }
}
