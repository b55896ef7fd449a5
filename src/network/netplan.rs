//! Version 2, for the distros whose cloud-init hands it to netplan.

use serde_json::{Value, json};

use super::model::{Interface, Kind, Model, Route};
use crate::base::yaml::{self, Map};

impl Model {
    /// What stands under `network:` in a netplan file.
    pub fn netplan(&self) -> Map {
        let mut document = yaml::map(json!({"version": 2}));
        for interface in &self.interfaces {
            let (section, own) = of_kind(interface);
            let mut settings = yaml::map(own);
            settings.extend(shared(interface));
            for (key, value) in interface.more.clone() {
                match (settings.get_mut(&key), value) {
                    (Some(Value::Object(ours)), Value::Object(more)) => ours.extend(more),
                    (_, value) => drop(settings.insert(key, value)),
                }
            }
            document.entry(section).or_insert(json!({}))[&interface.name] = settings.into();
        }
        document
    }
}

fn of_kind(interface: &Interface) -> (&'static str, Value) {
    match &interface.kind {
        Kind::Other { section, .. } => (section, json!({})),
        Kind::Named => ("ethernets", json!({})),
        Kind::ByMac { mac, is_renamed } => {
            let name = if *is_renamed {
                Some(&interface.name)
            } else {
                None
            };
            (
                "ethernets",
                json!({"match": {"macaddress": mac}, "set-name": name}),
            )
        }
        Kind::ByPattern(pattern) => ("ethernets", json!({"match": {"name": pattern}})),
        Kind::Bond {
            members,
            parameters,
        } => (
            "bonds",
            json!({"interfaces": members, "parameters": parameters}),
        ),
        Kind::Vlan { id, link } => ("vlans", json!({"id": id, "link": link})),
        Kind::Bridge {
            members,
            stp,
            priority,
            forward_delay,
        } => {
            let parameters =
                json!({"stp": stp, "priority": priority, "forward-delay": forward_delay});
            (
                "bridges",
                json!({"interfaces": members, "parameters": parameters}),
            )
        }
    }
}

fn shared(interface: &Interface) -> Map {
    let mut settings = yaml::map(json!({
        "dhcp4": interface.dhcp4,
        "dhcp6": yaml::only_if_true(interface.dhcp6),
        "accept-ra": interface.accept_ra,
        "addresses": interface.addresses,
        "routes": interface.routes.iter().map(route).collect::<Vec<_>>(),
        "nameservers": {"addresses": interface.dns, "search": interface.search},
        "mtu": interface.mtu,
        "macaddress": interface.new_mac,
        "optional": yaml::only_if_true(interface.optional),
    }));
    // A VRF does not take the key in every version.
    if matches!(interface.kind, Kind::Other { .. }) && !interface.dhcp4 {
        settings.shift_remove("dhcp4");
    }
    if interface.no_link_local {
        settings.insert("link-local".into(), json!([]));
    }
    settings
}

/// Never `to: default`, on which cloud-init fails if the image turns out to have no netplan.
fn route(route: &Route) -> Map {
    let mut settings = yaml::map(json!({
        "to": route.to,
        "via": route.via,
        "scope": if route.via.is_none() && route.is_unicast() { Some("link") } else { None },
        "metric": route.metric,
        "on-link": yaml::only_if_true(route.on_link),
    }));
    settings.extend(route.more.clone());
    settings
}
