//! A declared network as calls of the functions in `templates/deploy/network.sh`.

use crate::base::shell::quote;
use crate::network::{Interface, Kind, Model, Route};

/// What only netplan can make is left out, since `connect` falls back on DHCP.
pub(super) fn script(model: &Model) -> String {
    let mut lines = Vec::new();
    // First, since a bond changes its members' addresses.
    for interface in &model.interfaces {
        let variable = variable(model, &interface.name);
        lines.push(format!("{variable}={}", names(interface)));
    }
    for interface in &model.interfaces {
        if !matches!(interface.kind, Kind::Other { .. }) {
            make(model, interface, &mut lines);
        }
    }
    // A bond's members are up only now.
    for interface in &model.interfaces {
        if !matches!(interface.kind, Kind::Other { .. }) {
            address(&link(model, &interface.name), interface, &mut lines);
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Holds the interface's names on this machine. A pattern can find several.
fn variable(model: &Model, name: &str) -> String {
    let index = model.interfaces.iter().position(|it| it.name == name);
    format!("link{}", index.expect("the model is checked"))
}

fn link(model: &Model, name: &str) -> String {
    format!("\"${}\"", variable(model, name))
}

fn names(interface: &Interface) -> String {
    let by = |key| interface.more.get("match")?.get(key)?.as_str();
    match (&interface.kind, by("macaddress")) {
        (Kind::ByMac { mac, .. }, _) => format!("$(card_with_mac {mac})"),
        (Kind::ByPattern(pattern), _) => format!("$(cards_named {})", quote(pattern)),
        (Kind::Named, Some(mac)) => format!("$(card_with_mac {})", quote(&mac.to_lowercase())),
        (Kind::Named, None) if !interface.is_loopback() => {
            let pattern = by("name").unwrap_or(&interface.name);
            format!("$(cards_named {})", quote(pattern))
        }
        _ => quote(&interface.name),
    }
}

fn make(model: &Model, interface: &Interface, lines: &mut Vec<String>) {
    let this = link(model, &interface.name);
    match &interface.kind {
        Kind::Bond { parameters, .. } => {
            lines.push(format!("add_bond {this}"));
            for setting in parameters.settings() {
                let text = setting.text();
                let values = match setting.kernel {
                    "primary" => vec![link(model, &text)],
                    "arp_ip_target" => text.split(',').map(|ip| format!("+{ip}")).collect(),
                    _ => vec![quote(&text)],
                };
                for value in values {
                    lines.push(format!(
                        "set_option {this} bonding/{} {value}",
                        setting.kernel
                    ));
                }
            }
        }
        Kind::Vlan { id, link: below } => {
            lines.push(format!("add_vlan {this} {} {id}", link(model, below)));
        }
        // With no STP of its own it passes the switches' on, and they break a loop.
        Kind::Bridge { .. } => lines.push(format!("add_bridge {this}")),
        _ => {}
    }
    if let Some(mac) = &interface.new_mac {
        lines.push(format!("set_links {this} address {mac}"));
    }
    for member in interface.members() {
        lines.push(format!("add_members {this} {}", link(model, member)));
    }
    if let Some(mtu) = interface.mtu {
        lines.push(format!("set_links {this} mtu {mtu}"));
    }
    lines.push(format!("set_links {this} up"));
}

fn address(this: &str, interface: &Interface, lines: &mut Vec<String>) {
    for address in &interface.addresses {
        lines.push(format!("ip address add {address} dev {this}"));
    }
    if interface.dhcp4 {
        lines.push(format!("lease {this}"));
    }
    let mut routes: Vec<_> = interface.routes.iter().collect();
    routes.retain(|route| route.is_unicast() && route.table().is_none());
    // A gateway may be reached by a route that has none.
    routes.sort_by_key(|route| route.via.is_some());
    lines.extend(routes.into_iter().map(|route| add_route(this, route)));
    for server in &interface.dns {
        lines.push(format!("add_name_server {server}"));
    }
}

fn add_route(this: &str, route: &Route) -> String {
    let mut line = format!("ip route add {} dev {this}", route.to);
    if let Some(gateway) = route.via {
        line += &format!(" via {gateway}");
    }
    if let Some(metric) = route.metric {
        line += &format!(" metric {metric}");
    }
    if route.on_link {
        line += " onlink";
    }
    line
}
