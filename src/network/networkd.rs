//! Units for systemd-networkd.

use super::ini::Ini;
use super::model::{Interface, Kind, Model};

/// Early, since the first unit that matches wins and the image has one that matches everything.
fn path(interface: &Interface, kind: &str) -> String {
    // A pattern must not take an interface that is named on its own.
    let rank = if matches!(interface.kind, Kind::ByPattern(_)) {
        11
    } else {
        10
    };
    format!(
        "/etc/systemd/network/{rank}-cozybake-{}.{kind}",
        interface.name
    )
}

pub(super) fn units(model: &Model) -> Vec<(String, String)> {
    let of_one = |interface| {
        let device = netdev(interface).map(|text| (path(interface, "netdev"), text));
        device
            .into_iter()
            .chain([(path(interface, "network"), network(model, interface))])
    };
    model.interfaces.iter().flat_map(of_one).collect()
}

/// These are udev's, so they work under NetworkManager too.
pub(super) fn renames(model: &Model) -> Vec<(String, String)> {
    let rename = |interface: &Interface| {
        let Kind::ByMac {
            mac,
            is_renamed: true,
        } = &interface.kind
        else {
            return None;
        };
        let mut unit = Ini::default();
        unit.section("Match")
            .set("PermanentMACAddress", mac)
            .section("Link")
            .set("Name", &interface.name);
        Some((path(interface, "link"), unit.text))
    };
    model.interfaces.iter().filter_map(rename).collect()
}

fn netdev(interface: &Interface) -> Option<String> {
    let mut unit = Ini::default();
    unit.section("NetDev")
        .set("Name", &interface.name)
        .each("MTUBytes", interface.mtu)
        .each("MACAddress", &interface.new_mac);
    match &interface.kind {
        Kind::Bond { parameters, .. } => {
            unit.set("Kind", "bond").section("Bond");
            for (key, setting) in parameters
                .settings()
                .filter_map(|setting| Some((setting.networkd?, setting)))
            {
                let time_unit = if key.ends_with("Sec") { "ms" } else { "" };
                unit.set(key, setting.text().replace(',', " ") + time_unit);
            }
        }
        Kind::Vlan { id, .. } => {
            unit.set("Kind", "vlan").section("VLAN").set("Id", id);
        }
        Kind::Bridge {
            stp,
            priority,
            forward_delay,
            ..
        } => {
            unit.set("Kind", "bridge").section("Bridge").set("STP", stp);
            unit.each("Priority", *priority)
                .each("ForwardDelaySec", *forward_delay);
        }
        _ => return None,
    }
    Some(unit.text)
}

fn network(model: &Model, interface: &Interface) -> String {
    let mut unit = Ini::default();
    unit.section("Match");
    match &interface.kind {
        // Not `MACAddress`, which bonds change and VLANs share.
        Kind::ByMac { mac, .. } => unit.set("PermanentMACAddress", mac),
        Kind::ByPattern(pattern) => unit.set("Name", pattern).set("Type", "ether"),
        _ => unit.set("Name", &interface.name),
    };
    let has_address = interface.speaks(true) || interface.speaks(false);
    unit.section("Link")
        .each("MTUBytes", interface.mtu)
        .each("MACAddress", &interface.new_mac);
    unit.set_if(
        interface.optional || !has_address,
        "RequiredForOnline",
        false,
    );

    let dhcp = match (interface.dhcp4, interface.dhcp6) {
        (true, true) => "yes",
        (true, false) => "ipv4",
        (false, true) => "ipv6",
        (false, false) => "no",
    };
    let controller = model.controller_of(interface);
    unit.section("Network")
        .set("DHCP", dhcp)
        .each("IPv6AcceptRA", interface.accept_ra);
    unit.set_if(
        interface.no_link_local || controller.is_some(),
        "LinkLocalAddressing",
        "no",
    );
    unit.each("Address", &interface.addresses)
        .each("DNS", &interface.dns)
        .each("Domains", &interface.search);
    match controller.map(|controller| (&controller.name, &controller.kind)) {
        Some((bond, Kind::Bond { parameters, .. })) => {
            let is_primary = parameters.primary.as_deref() == Some(&interface.name);
            unit.set("Bond", bond)
                .set_if(is_primary, "PrimarySlave", true)
        }
        bridge => unit.each("Bridge", bridge.map(|(name, _)| name)),
    };
    let is_on_top = |other: &&Interface| matches!(&other.kind, Kind::Vlan { link, .. } if *link == interface.name);
    unit.each(
        "VLAN",
        model
            .interfaces
            .iter()
            .filter(is_on_top)
            .map(|vlan| &vlan.name),
    );

    for route in &interface.routes {
        unit.section("Route")
            .set("Destination", route.to)
            .each("Gateway", route.via)
            .each("Metric", route.metric);
        unit.set_if(route.via.is_none(), "Scope", "link").set_if(
            route.on_link,
            "GatewayOnLink",
            true,
        );
    }
    unit.text
}
