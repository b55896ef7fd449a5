//! What no system could bring up. A machine with such a network could not even be reached to mend
//! it.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use ipnet::IpNet;

use super::model::{Interface, Kind, Model, Route};
use crate::base::yaml::Report;

pub(super) fn check(model: &Model, report: &mut Report) {
    let mut owners = HashMap::new();
    for interface in &model.interfaces {
        for claim in claims(model, interface) {
            if let Some(first) = owners.insert(claim.clone(), &interface.name) {
                let message = format!("{claim} is used twice: `{first}` has it already");
                report.error(
                    &interface.at,
                    message,
                    "keep one, or give default routes different metrics",
                );
            }
        }
        stacking(model, interface, report);
        addressing(interface, report);
    }
}

/// What only one interface can have.
fn claims(model: &Model, interface: &Interface) -> Vec<String> {
    let mut claims: Vec<_> = interface
        .members()
        .iter()
        .map(|name| format!("the member `{name}`"))
        .collect();
    claims.extend(interface.mac().map(|mac| format!("the MAC address {mac}")));
    let addresses = interface
        .addresses
        .iter()
        .map(IpNet::addr)
        .filter(|ip| !is_link_local(*ip));
    claims.extend(addresses.map(|ip| format!("the address {ip}")));
    let is_its_vrf = |other: &Interface| matches!(&other.kind, Kind::Other { section: "vrfs", below } if below.contains(&interface.name));
    if !model.interfaces.iter().any(is_its_vrf) {
        for route in interface.routes.iter().filter(|route| route.is_default()) {
            let table = route
                .table()
                .map_or(String::new(), |table| format!(" in table {table}"));
            claims.push(format!(
                "the route to {}{table} with metric {}",
                route.to,
                route.metric.unwrap_or(0)
            ));
        }
    }
    if let Kind::Vlan { id, link } = &interface.kind {
        claims.push(format!("VLAN {id} on `{link}`"));
    }
    claims
}

fn is_link_local(ip: IpAddr) -> bool {
    matches!(ip, IpAddr::V6(ip) if ip.is_unicast_link_local())
}

fn stacking(model: &Model, interface: &Interface, report: &mut Report) {
    let Interface { name, at, .. } = interface;
    let below = || interface.below().iter().filter_map(|name| model.get(name));
    match &interface.kind {
        Kind::Bond {
            members,
            parameters,
        } => {
            if members.is_empty()
                || !below().all(|it| it.is_ethernet() || matches!(it.kind, Kind::Other { .. }))
            {
                report.error(
                    format!("{at}.interfaces"),
                    "a bond needs members, all ethernets",
                    "list them in `interfaces`",
                );
            }
            if parameters
                .primary
                .as_ref()
                .is_some_and(|primary| !members.contains(primary))
            {
                report.error(
                    format!("{at}.parameters.primary"),
                    "`primary` is not a member",
                    "name one of `interfaces`",
                );
            }
            for (key, needs) in parameters.mismatches() {
                report.error(
                    format!("{at}.parameters.{key}"),
                    format!("`{key}` needs {needs}"),
                    "change one of the two",
                );
            }
        }
        Kind::Bridge { .. } if below().any(|member| matches!(member.kind, Kind::Bridge { .. })) => {
            report.error(
                format!("{at}.interfaces"),
                "a bridge cannot be a member of a bridge",
                "use one bridge",
            );
        }
        Kind::Bridge {
            stp: true,
            forward_delay: Some(..2 | 31..),
            ..
        } => {
            let at = format!("{at}.parameters.forward-delay");
            report.error(
                at,
                "with STP the delay is from 2 to 30 seconds",
                "change it, or add `stp: false`",
            );
        }
        Kind::Vlan { link, .. } => {
            let bond = below()
                .filter_map(|link| model.controller_of(link))
                .find(|it| matches!(it.kind, Kind::Bond { .. }));
            if let Some(bond) = bond {
                report.error(
                    format!("{at}.link"),
                    format!("`{link}` is in a bond"),
                    format!("use `link: {}`", bond.name),
                );
            }
            if interface.mtu > below().next().map(|link| mtu_of(model, link)) {
                report.error(
                    format!("{at}.mtu"),
                    format!("this is above the MTU of `{link}`"),
                    "raise `mtu` there too",
                );
            }
        }
        _ => {}
    }
    if interface.is_loopback()
        && (interface.dhcp4 || interface.dhcp6 || model.controller_of(interface).is_some())
    {
        report.error(
            at,
            "the loopback interface leads to no other machine",
            "give it only addresses",
        );
    }
    if interface.mtu.is_some_and(|mtu| mtu < 1280) {
        report.error(
            format!("{at}.mtu"),
            "below 1280 the kernel turns off IPv6, which Geneve needs",
            "use more",
        );
    }
    if let Some(controller) = model.controller_of(interface)
        && (interface.speaks(true) || interface.speaks(false))
    {
        let message = format!(
            "`{name}` is a member of `{}`, so it cannot have addresses",
            controller.name
        );
        report.error(
            at,
            message,
            format!("move them, or `dhcp4`, to `{}`", controller.name),
        );
    }
}

/// Its own, or else the one that it gets from the kernel.
pub(super) fn mtu_of(model: &Model, interface: &Interface) -> u16 {
    interface
        .mtu
        .unwrap_or_else(|| inherited_mtu(model, interface))
}

pub(super) fn inherited_mtu(model: &Model, interface: &Interface) -> u16 {
    const ETHERNET_MTU: u16 = 1500;
    if !matches!(interface.kind, Kind::Vlan { .. } | Kind::Bridge { .. }) {
        return ETHERNET_MTU;
    }
    let below = interface.below().iter().filter_map(|name| model.get(name));
    below
        .map(|lower| mtu_of(model, lower))
        .min()
        .unwrap_or(ETHERNET_MTU)
}

fn addressing(interface: &Interface, report: &mut Report) {
    let Interface { name, at, .. } = interface;
    for (index, net) in interface.addresses.iter().enumerate() {
        let is_edge = net.addr().is_ipv4()
            && net.prefix_len() < 31
            && [net.network(), net.broadcast()].contains(&net.addr());
        if is_edge || net.addr().is_multicast() || net.prefix_len() == 0 {
            report.error(
                format!("{at}.addresses.{index}"),
                format!("{net} is not a machine's address"),
                "check its prefix length",
            );
        }
    }
    if matches!(interface.kind, Kind::ByPattern(_)) && !interface.addresses.is_empty() {
        let hint = "match one interface, by `macaddress` or its whole name";
        report.warn(
            format!("{at}.match"),
            "every interface that fits this pattern would get these addresses",
            hint,
        );
    }
    if !(interface.speaks(true)
        || interface.speaks(false)
        || (interface.dns.is_empty() && interface.search.is_empty()))
    {
        report.error(
            format!("{at}.nameservers"),
            format!("`{name}` has no address"),
            "move this to an interface that has",
        );
    }
    let own: HashSet<_> = interface.addresses.iter().map(IpNet::addr).collect();
    for (index, route) in interface.routes.iter().enumerate() {
        let at = format!("{at}.routes.{index}");
        match route.via {
            // A VRF's routes leave through its members.
            _ if !route.is_unicast()
                || matches!(
                    interface.kind,
                    Kind::Other {
                        section: "vrfs",
                        ..
                    }
                ) => {}
            _ if !interface.speaks(route.is_ipv4()) => {
                report.error(
                    at,
                    format!("`{name}` has no address from which to reach {}", route.to),
                    "give it one",
                );
            }
            None if route.is_default() && !matches!(interface.kind, Kind::Other { .. }) => report
                .warn(
                    at,
                    "this default route has no gateway, so it leads no further than the link",
                    "add `via`",
                ),
            Some(via) if own.contains(&via) => report.error(
                at,
                format!("the gateway {via} is the machine itself"),
                "name the router",
            ),
            Some(via) if !reaches(interface, route, via) => {
                let message = format!("the gateway {via} is in no network of `{name}`");
                report.error(
                    at,
                    message,
                    "check the prefix length, or give the node's own route `on-link: true`",
                );
            }
            _ => {}
        }
    }
}

fn reaches(interface: &Interface, route: &Route, gateway: IpAddr) -> bool {
    let direct = interface
        .routes
        .iter()
        .filter(|route| route.via.is_none())
        .map(|route| &route.to);
    let is_near = interface
        .addresses
        .iter()
        .chain(direct)
        .any(|net| net.contains(&gateway));
    is_near || route.on_link || interface.has_dhcp(route.is_ipv4()) || is_link_local(gateway)
}
