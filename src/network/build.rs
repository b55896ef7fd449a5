//! From netplan as it was written to the model: names are looked up, and interfaces put in order.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::device;
use super::model::{Interface, Kind, Model, Route};
use crate::base::findings::Refusal;
use crate::base::values::Mac;
use crate::base::yaml::{self, Map, Report};
use crate::catalog::profile::NetworkForm;
use crate::config::netplan::{
    BridgeParameters, Device, Devices, InterfaceId, InterfaceName, Netplan, bond,
};

const MAX_INTERFACES: usize = 256;
const MAX_LAYERS: usize = 5;
/// Of addresses, of routes and of members, on one interface.
const MAX_ITEMS: usize = 256;

const PHYSICAL: &str = "auth emit-lldp wakeonlan generic-receive-offload generic-segmentation-offload \
    large-receive-offload receive-checksum-offload tcp-segmentation-offload tcp6-segmentation-offload transmit-checksum-offload";

/// The keys that belong to some sections only.
const OWN_KEYS: [(&str, &str); 11] = [
    ("ethernets", PHYSICAL),
    (
        "ethernets",
        "match set-name link delay-virtual-functions-rebind embedded-switch-mode infiniband-mode virtual-function-count",
    ),
    ("bonds", "interfaces parameters"),
    ("bridges", "interfaces parameters"),
    ("vlans", "id link renderer"),
    ("wifis", PHYSICAL),
    ("wifis", "access-points regulatory-domain wakeonwlan"),
    ("virtual-ethernets", "peer"),
    ("vrfs", "interfaces table"),
    ("tunnels", "mode local remote ttl key keys mark port peers"),
    (
        "tunnels",
        "id link ageing aging arp-proxy checksums do-not-fragment extensions flow-label limit mac-learning \
        notifications port-range short-circuit type-of-service",
    ),
];

fn belongs_elsewhere(key: &str, section: &str) -> bool {
    let owners = OWN_KEYS
        .iter()
        .filter(|(_, keys)| keys.split(' ').any(|own| own == key));
    owners.clone().count() > 0 && owners.clone().all(|(owner, _)| *owner != section)
}

/// The sections that only netplan knows.
fn other_sections(netplan: &Netplan) -> [(&'static str, &Devices); 5] {
    [
        ("dummy-devices", &netplan.dummy_devices),
        ("tunnels", &netplan.tunnels),
        ("virtual-ethernets", &netplan.virtual_ethernets),
        ("vrfs", &netplan.vrfs),
        ("wifis", &netplan.wifis),
    ]
}

/// Those of all but the ethernets, which are their names too.
fn virtual_keys(netplan: &Netplan) -> impl Iterator<Item = &InterfaceId> {
    let others = other_sections(netplan)
        .into_iter()
        .flat_map(|(_, devices)| devices.keys());
    let stacked = netplan.bonds.keys().chain(netplan.vlans.keys());
    stacked.chain(netplan.bridges.keys()).chain(others)
}

/// `at` is the dotted path of `netplan`, with a dot at its end unless it is empty.
pub(super) fn model(netplan: &Netplan, at: &str, report: &mut Report) -> Option<Model> {
    let count = netplan.ethernets.len() + virtual_keys(netplan).count();
    let refusal = match &netplan.network {
        Some(inner) if count == 0 => return model(inner, &format!("{at}network."), report),
        Some(_) => Refusal::new(
            "there are interfaces both under `network` and beside it",
            "indent them all under it",
        ),
        _ if count == 0 => {
            Refusal::new("this network has no interface", "add one under `ethernets`")
        }
        _ if count > MAX_INTERFACES => Refusal::new(
            format!("there are over {MAX_INTERFACES} interfaces"),
            "use fewer",
        ),
        _ => return Builder::new(netplan, at, report).build(netplan),
    };
    report.accept(at.trim_end_matches('.'), Err(refusal))
}

struct Builder<'a, 'r> {
    at: &'a str,
    report: &'a mut Report<'r>,
    /// From netplan's keys to the interfaces' names.
    names: BTreeMap<&'a str, &'a str>,
    is_broken: bool,
}

impl<'a, 'r> Builder<'a, 'r> {
    fn new(netplan: &'a Netplan, at: &'a str, report: &'a mut Report<'r>) -> Self {
        let mut names: BTreeMap<_, _> = virtual_keys(netplan)
            .map(|key| (key.as_str(), key.as_str()))
            .collect();
        for (key, device) in &netplan.ethernets {
            let matched = device
                .r#match
                .as_ref()
                .and_then(|by| by.name.as_deref())
                .filter(|name| !is_pattern(name));
            names.insert(key, device.set_name.as_deref().or(matched).unwrap_or(key));
        }
        Self {
            at,
            report,
            names,
            is_broken: false,
        }
    }

    fn error(&mut self, at: String, message: String, hint: &str) {
        self.is_broken = true;
        self.report.error(at, message, hint);
    }

    fn build(mut self, netplan: &Netplan) -> Option<Model> {
        let mut all = self.section("ethernets", &netplan.ethernets, Self::ethernet);
        all.extend(self.section("bonds", &netplan.bonds, Self::bond));
        all.extend(self.section("vlans", &netplan.vlans, Self::vlan));
        all.extend(self.section("bridges", &netplan.bridges, Self::bridge));
        for (section, devices) in other_sections(netplan) {
            all.extend(self.section(section, devices, |this, interface, device| {
                this.other(section, interface, device)
            }));
        }
        let mut owners = HashMap::new();
        for (key, interface) in &all {
            for name in HashSet::from([key, &interface.name]) {
                if owners.insert(name, &interface.at).is_some() {
                    self.error(
                        interface.at.clone(),
                        format!("the name `{name}` is used twice"),
                        "rename one of them",
                    );
                }
            }
        }
        if self.is_broken {
            None
        } else {
            self.in_order(all.into_iter().map(|(_, interface)| interface).collect())
        }
    }

    fn in_order(&mut self, mut waiting: Vec<Interface>) -> Option<Model> {
        let (mut interfaces, mut placed) = (Vec::new(), HashSet::new());
        for _ in 0..MAX_LAYERS {
            let is_ready = |interface: &mut Interface| {
                interface.below().iter().all(|name| placed.contains(name))
            };
            let ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
            placed.extend(ready.iter().map(|interface| interface.name.clone()));
            interfaces.extend(ready);
        }
        let Some(Interface { name, at, .. }) = waiting.pop() else {
            return Some(Model { interfaces });
        };
        let message =
            format!("`{name}` is built on a loop, or on over {MAX_LAYERS} layers of interfaces");
        self.error(at, message, "check `link` and `interfaces`");
        None
    }

    fn section<P>(
        &mut self,
        section: &str,
        devices: &Devices<P>,
        kind: impl Fn(&mut Self, &mut Interface, &Device<P>) -> Kind,
    ) -> Vec<(String, Interface)> {
        let mut all = Vec::new();
        for (key, device) in devices {
            let at = format!("{}{section}.{key}", self.at);
            let name = if section == "ethernets" {
                self.names[key.as_str()]
            } else {
                key
            };
            let mut interface = Interface {
                name: name.to_owned(),
                routes: self.routes(&at, device),
                at,
                ..device::settings(device)
            };
            self.check_keys(section, &interface, device);
            interface.kind = kind(self, &mut interface, device);
            if let Some(Err(Refusal { message, hint })) = interface
                .real_name(NetworkForm::Netplan)
                .map(str::parse::<InterfaceName>)
            {
                self.error(interface.at.clone(), message, &hint);
            }
            all.push((key.to_string(), interface));
        }
        all
    }

    fn check_keys<P>(&mut self, section: &str, interface: &Interface, device: &Device<P>) {
        let Interface { name, at, more, .. } = interface;
        let keys = [
            ("match", device.r#match.is_some()),
            ("set-name", device.set_name.is_some()),
            ("interfaces", !device.interfaces.is_empty()),
            ("parameters", device.parameters.is_some()),
            ("id", device.id.is_some()),
            ("link", device.link.is_some()),
        ];
        let set = keys
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(key, _)| key);
        for key in set.chain(more.keys().map(String::as_str)) {
            if belongs_elsewhere(key, section) {
                self.error(
                    format!("{at}.{key}"),
                    format!("`{key}` means nothing under `{section}`"),
                    "remove it",
                );
            }
        }
        let lengths = [
            device.addresses.len(),
            device.routes.len(),
            device.interfaces.len(),
        ];
        if lengths.iter().any(|length| *length > MAX_ITEMS) {
            self.error(
                at.clone(),
                format!("a list of `{name}` has over {MAX_ITEMS} items"),
                "use fewer",
            );
        }
    }

    fn ethernet(&mut self, interface: &mut Interface, device: &Device) -> Kind {
        let (at, by) = (&interface.at, device.r#match.clone().unwrap_or_default());
        if let Some(link) = &device.link {
            interface
                .more
                .insert("link".into(), self.name(link, format!("{at}.link")).into());
        }
        let mut keys = yaml::map(json!({"macaddress": by.macaddress, "name": by.name}));
        keys.extend(by.more());
        let mac = by.macaddress.and_then(|text| text.parse::<Mac>().ok());
        let is_renamed = device.set_name.is_some();
        if is_renamed && keys.is_empty() {
            self.error(
                format!("{at}.set-name"),
                "`set-name` needs `match.macaddress`".into(),
                "add it, or keep the name",
            );
        }
        // Every system can find an ethernet by one of these two.
        let is_plain = keys.len() == 1 && (mac.is_some() || (by.name.is_some() && !is_renamed));
        if !is_plain && !keys.is_empty() {
            interface.more.extend(yaml::map(
                json!({"match": keys, "set-name": device.set_name}),
            ));
        }
        match (mac, by.name) {
            (Some(mac), _) => Kind::ByMac { mac, is_renamed },
            (None, Some(name)) if is_plain && is_pattern(&name) => Kind::ByPattern(name.0),
            _ => Kind::Named,
        }
    }

    fn bond(&mut self, interface: &mut Interface, device: &Device<bond::Parameters>) -> Kind {
        let (at, mut parameters) = (&interface.at, device.parameters.clone().unwrap_or_default());
        if let Some(key) = &parameters.primary {
            parameters.primary = Some(InterfaceId(
                self.name(key, format!("{at}.parameters.primary")),
            ));
        }
        let members = self.members(at, device);
        add_parameters(interface, parameters.more());
        Kind::Bond {
            members,
            parameters,
        }
    }

    fn vlan(&mut self, interface: &mut Interface, device: &Device) -> Kind {
        let at = &interface.at;
        let (Some(Ok(id @ 1..=4094)), Some(link)) = (device.id.map(u16::try_from), &device.link)
        else {
            self.error(
                format!("{at}.id"),
                "a VLAN needs an `id` from 1 to 4094 and a `link`".into(),
                "give both",
            );
            return Kind::Named;
        };
        Kind::Vlan {
            id,
            link: self.name(link, format!("{at}.link")),
        }
    }

    fn bridge(&mut self, interface: &mut Interface, device: &Device<BridgeParameters>) -> Kind {
        let (at, parameters) = (&interface.at, device.parameters.clone().unwrap_or_default());
        let mut more = parameters.more();
        for (key, value) in &mut more {
            if let Value::Object(by_port) = value {
                let renamed = |(port, value): (String, _)| {
                    (self.name(&port, format!("{at}.parameters.{key}")), value)
                };
                *by_port = std::mem::take(by_port).into_iter().map(renamed).collect();
            }
        }
        let members = self.members(at, device);
        add_parameters(interface, more);
        Kind::Bridge {
            members,
            stp: device.parameters.is_some() && parameters.stp.unwrap_or(true),
            priority: parameters.priority,
            forward_delay: parameters.forward_delay.map(|delay| delay.0),
        }
    }

    fn other(&mut self, section: &'static str, interface: &mut Interface, device: &Device) -> Kind {
        let at = &interface.at;
        let mut below = self.members(at, device);
        let link = device
            .link
            .as_ref()
            .map(|link| self.name(link, format!("{at}.link")));
        interface.more.extend(yaml::map(
            json!({"interfaces": below, "link": link, "id": device.id}),
        ));
        below.extend(link);
        // Netplan puts a VRF's routes in its table, which the rules need to know.
        if let Some(table) = interface.more.get("table") {
            for route in &mut interface.routes {
                route.more.entry("table").or_insert(table.clone());
            }
        }
        Kind::Other { section, below }
    }

    fn members<P>(&mut self, at: &str, device: &Device<P>) -> Vec<String> {
        let keys = device.interfaces.iter().take(MAX_ITEMS).enumerate();
        keys.map(|(index, key)| self.name(key, format!("{at}.interfaces.{index}")))
            .collect()
    }

    fn name(&mut self, key: &str, at: String) -> String {
        let name = self.names.get(key).copied();
        if name.is_none() {
            self.error(
                at,
                format!("`{key}` is not declared"),
                &format!("add `{key}: {{}}` under `ethernets`"),
            );
        }
        name.unwrap_or(key).into()
    }

    fn routes<P>(&mut self, at: &str, device: &Device<P>) -> Vec<Route> {
        let mut routes = Vec::new();
        for (index, written) in device.routes.iter().enumerate() {
            let (route, fault) = device::route(written);
            if let Some((message, hint)) = fault {
                self.error(format!("{at}.routes.{index}"), message.into(), hint);
            }
            routes.push(route);
        }
        for (version, gateway) in [(4, device.gateway4), (6, device.gateway6)] {
            let Some(gateway) = gateway else { continue };
            if gateway.is_ipv4() != (version == 4) {
                let message = format!("`gateway{version}` needs an IPv{version} address");
                self.error(
                    format!("{at}.gateway{version}"),
                    message,
                    "use the other key",
                );
            }
            routes.push(Route::default_via(*gateway));
        }
        routes
    }
}

fn add_parameters(interface: &mut Interface, parameters: Map) {
    if !parameters.is_empty() {
        interface
            .more
            .insert("parameters".into(), parameters.into());
    }
}

fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?', '['])
}
