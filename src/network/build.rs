//! From netplan as it was written to the model: names are looked up, and interfaces put in order.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::model::{Interface, Kind, Model, Route};
use crate::base::findings::Refusal;
use crate::base::yaml::Report;
use crate::config::netplan::{Device, InterfaceName, Netplan, Scope};

const MAX_INTERFACES: usize = 256;
const MAX_LAYERS: usize = 5;
/// Of addresses, of routes and of members, on one interface.
const MAX_ITEMS: usize = 256;

/// `at` is the dotted path of `netplan`, with a dot at its end unless it is empty.
pub(super) fn model(netplan: &Netplan, at: &str, report: &mut Report) -> Option<Model> {
    let count =
        netplan.ethernets.len() + netplan.bonds.len() + netplan.vlans.len() + netplan.bridges.len();
    let refusal = match &netplan.network {
        Some(inner) if count == 0 => return model(inner, &format!("{at}network."), report),
        Some(_) => Refusal::new(
            "there are interfaces both under `network` and beside it",
            "indent them all under it",
        ),
        _ if netplan.config.is_some() || netplan.version.is_some_and(|version| version != 2) => {
            Refusal::new(
                "this is not netplan version 2",
                "write `version: 2`; other forms are made from it",
            )
        }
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
        let others = netplan
            .bonds
            .keys()
            .chain(netplan.vlans.keys())
            .chain(netplan.bridges.keys());
        let mut names: BTreeMap<_, _> = others.map(|key| (key.as_str(), key.as_str())).collect();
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
        let mut all = self.section(
            "ethernets",
            &netplan.ethernets,
            &["match", "set-name"],
            Self::ethernet,
        );
        all.extend(self.section(
            "bonds",
            &netplan.bonds,
            &["interfaces", "parameters"],
            |this, at, device| {
                let mut parameters = device.parameters.clone().unwrap_or_default();
                let primary = parameters.primary.take();
                parameters.primary = primary
                    .map(|key| InterfaceName(this.name(&key, format!("{at}.parameters.primary"))));
                Kind::Bond {
                    members: this.members(at, device),
                    parameters,
                }
            },
        ));
        all.extend(self.section("vlans", &netplan.vlans, &["id", "link"], Self::vlan));
        all.extend(self.section(
            "bridges",
            &netplan.bridges,
            &["interfaces", "parameters"],
            |this, at, device| {
                let parameters = device.parameters.as_ref();
                Kind::Bridge {
                    members: this.members(at, device),
                    stp: parameters.is_some_and(|parameters| parameters.stp.unwrap_or(true)),
                    priority: parameters.and_then(|parameters| parameters.priority),
                    forward_delay: parameters
                        .and_then(|parameters| Some(parameters.forward_delay?.0)),
                }
            },
        ));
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
        devices: &BTreeMap<InterfaceName, Device<P>>,
        own_keys: &[&str],
        kind: impl Fn(&mut Self, &str, &Device<P>) -> Kind,
    ) -> Vec<(String, Interface)> {
        let interface = |(key, device): (&InterfaceName, &Device<P>)| {
            let at = format!("{}{section}.{key}", self.at);
            let keys = [
                ("match", device.r#match.is_some()),
                ("set-name", device.set_name.is_some()),
                ("interfaces", !device.interfaces.is_empty()),
                ("parameters", device.parameters.is_some()),
                ("id", device.id.is_some()),
                ("link", device.link.is_some()),
            ];
            for (key, _) in keys
                .iter()
                .filter(|(key, is_set)| *is_set && !own_keys.contains(key))
            {
                self.error(
                    format!("{at}.{key}"),
                    format!("`{key}` means nothing under `{section}`"),
                    "remove it",
                );
            }
            if device
                .addresses
                .len()
                .max(device.routes.len())
                .max(device.interfaces.len())
                > MAX_ITEMS
            {
                self.error(
                    at.clone(),
                    format!("a list of `{key}` has over {MAX_ITEMS} items"),
                    "use fewer",
                );
            }
            let name = if section == "ethernets" {
                self.names[key.as_str()]
            } else {
                key
            }
            .to_owned();
            let (kind, routes) = (kind(self, &at, device), self.routes(&at, device));
            (
                key.to_string(),
                Interface {
                    name,
                    at,
                    kind,
                    routes,
                    ..settings(device)
                },
            )
        };
        devices.iter().map(interface).collect()
    }

    fn ethernet(&mut self, at: &str, device: &Device) -> Kind {
        let by = device.r#match.clone().unwrap_or_default();
        if device.set_name.is_some() && by.macaddress.is_none() {
            self.error(
                format!("{at}.set-name"),
                "`set-name` needs `match.macaddress`".into(),
                "add it, or keep the name",
            );
        }
        match (by.macaddress, by.name) {
            (Some(mac), None) => {
                return Kind::ByMac {
                    mac,
                    is_renamed: device.set_name.is_some(),
                };
            }
            (None, Some(name)) if is_pattern(&name) => return Kind::ByPattern(name.0),
            (Some(_), Some(_)) => self.error(
                format!("{at}.match"),
                "`match` has two keys".into(),
                "keep `macaddress`",
            ),
            _ => {}
        }
        Kind::Named
    }

    fn vlan(&mut self, at: &str, device: &Device) -> Kind {
        let (Some(id @ 1..=4094), Some(link)) = (device.id, &device.link) else {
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
            let via = written
                .via
                .map(|via| *via)
                .filter(|via| !via.is_unspecified());
            let route = Route {
                to: written.to.network(via),
                via,
                metric: written.metric,
                on_link: written.on_link,
            };
            let at = format!("{at}.routes.{index}");
            if via.is_some_and(|via| via.is_ipv4() != route.is_ipv4()) {
                self.error(
                    at,
                    "`to` and `via` are of different families".into(),
                    "use IPv4 or IPv6 for both",
                );
            } else if written
                .scope
                .is_some_and(|scope| (scope == Scope::Link) != via.is_none())
            {
                self.error(
                    at,
                    "this `scope` does not go with `via`".into(),
                    "leave `scope` out",
                );
            }
            routes.push(route);
        }
        let gateways = [device.gateway4, device.gateway6].into_iter().flatten();
        routes.extend(gateways.map(|gateway| Route::default_via(*gateway)));
        routes
    }
}

fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

fn settings<P>(device: &Device<P>) -> Interface {
    Interface {
        addresses: device.addresses.iter().map(|address| **address).collect(),
        dhcp4: device.dhcp4,
        dhcp6: device.dhcp6,
        accept_ra: device.accept_ra,
        no_link_local: device.link_local.as_ref().is_some_and(Vec::is_empty),
        dns: device
            .nameservers
            .addresses
            .iter()
            .map(|address| **address)
            .collect(),
        search: device
            .nameservers
            .search
            .iter()
            .map(ToString::to_string)
            .collect(),
        mtu: device.mtu,
        new_mac: device.macaddress.clone(),
        optional: device.optional,
        ..Interface::default()
    }
}
