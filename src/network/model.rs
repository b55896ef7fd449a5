//! A checked network, in no system's words.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use crate::base::values::{Address, Mac};
use crate::base::yaml::Map;
use crate::catalog::profile::NetworkForm;
use crate::config::netplan::bond;

pub struct Model {
    /// Each comes after those that it is built on.
    pub interfaces: Vec<Interface>,
}

#[derive(Default)]
pub struct Interface {
    /// Only a label for an ethernet that is found by a MAC address or a pattern and is not renamed.
    pub name: String,
    /// Its dotted path in the user's file.
    pub at: String,
    pub kind: Kind,
    pub addresses: Vec<IpNet>,
    pub dhcp4: bool,
    pub dhcp6: bool,
    pub accept_ra: Option<bool>,
    pub no_link_local: bool,
    pub routes: Vec<Route>,
    pub dns: Vec<IpAddr>,
    pub search: Vec<String>,
    pub mtu: Option<u16>,
    /// In place of its own.
    pub new_mac: Option<Mac>,
    pub optional: bool,
    /// What only netplan can honour, in its words.
    pub more: Map,
}

#[derive(Default)]
pub enum Kind {
    /// An ethernet that has its name already.
    #[default]
    Named,
    /// An ethernet with this permanent address.
    ByMac {
        mac: Mac,
        is_renamed: bool,
    },
    /// Every ethernet whose name fits.
    ByPattern(String),
    Bond {
        members: Vec<String>,
        parameters: bond::Parameters,
    },
    Vlan {
        id: u16,
        link: String,
    },
    Bridge {
        members: Vec<String>,
        stp: bool,
        priority: Option<u16>,
        forward_delay: Option<u32>,
    },
    /// A kind that only netplan makes, with the interfaces that it is built on.
    Other {
        section: &'static str,
        below: Vec<String>,
    },
}

#[derive(Clone)]
pub struct Route {
    pub to: IpNet,
    pub via: Option<IpAddr>,
    pub metric: Option<u32>,
    pub on_link: bool,
    /// What only netplan can honour, in its words.
    pub more: Map,
}

impl Route {
    pub fn default_via(gateway: IpAddr) -> Self {
        Self {
            to: IpNet::new_assert(gateway, 0).trunc(),
            via: Some(gateway),
            metric: None,
            on_link: false,
            more: Map::new(),
        }
    }

    pub fn is_default(&self) -> bool {
        self.to.prefix_len() == 0
    }

    /// Its routing table, unless that is the main one.
    pub fn table(&self) -> Option<u64> {
        const MAIN: u64 = 254;
        self.more
            .get("table")?
            .as_u64()
            .filter(|table| *table != MAIN)
    }

    pub fn is_unicast(&self) -> bool {
        self.more.get("type").is_none_or(|kind| kind == "unicast")
    }

    pub fn is_ipv4(&self) -> bool {
        self.to.addr().is_ipv4()
    }
}

impl Model {
    pub fn get(&self, name: &str) -> Option<&Interface> {
        self.interfaces
            .iter()
            .find(|interface| interface.name == name)
    }

    /// The bond or bridge of which it is a member.
    pub fn controller_of(&self, member: &Interface) -> Option<&Interface> {
        self.interfaces
            .iter()
            .find(|interface| interface.members().contains(&member.name))
    }

    pub fn has_dhcp4(&self) -> bool {
        self.interfaces.iter().any(|interface| interface.dhcp4)
    }

    pub fn has_name_server(&self) -> bool {
        self.interfaces
            .iter()
            .any(|it| !it.dns.is_empty() || it.leases("use-dns") || it.dhcp6)
    }

    /// For IPv4.
    pub fn has_default_route(&self) -> bool {
        self.interfaces
            .iter()
            .any(|interface| interface.default_metric().is_some())
    }

    /// The interface whose IPv4 default route wins, if that is beyond doubt.
    pub fn way_out(&self) -> Option<&Interface> {
        let best = self
            .interfaces
            .iter()
            .filter_map(Interface::default_metric)
            .min()?;
        let mut winners = self
            .interfaces
            .iter()
            .filter(|it| it.default_metric() == Some(best));
        winners.next().filter(|_| winners.next().is_none())
    }

    /// Every static address, with its interface.
    pub fn addresses(&self) -> impl Iterator<Item = (&Interface, IpNet)> {
        self.interfaces
            .iter()
            .flat_map(|interface| interface.addresses.iter().map(move |net| (interface, *net)))
    }
}

impl Interface {
    pub fn is_ethernet(&self) -> bool {
        matches!(
            self.kind,
            Kind::Named | Kind::ByMac { .. } | Kind::ByPattern(_)
        )
    }

    pub fn is_loopback(&self) -> bool {
        self.name == "lo"
    }

    /// Whether no other machine is on its link.
    pub fn is_local(&self) -> bool {
        self.is_loopback()
            || matches!(
                self.kind,
                Kind::Other {
                    section: "dummy-devices" | "virtual-ethernets",
                    ..
                }
            )
            || matches!(&self.kind, Kind::Bridge { members, .. } if members.is_empty())
    }

    /// Whom a bond probes, or where a tunnel leads.
    pub fn far_ends(&self) -> Vec<Address> {
        if let Kind::Bond { parameters, .. } = &self.kind {
            return parameters.arp_ip_targets.clone();
        }
        let remote = self.more.get("remote").and_then(Value::as_str);
        remote.iter().filter_map(|text| text.parse().ok()).collect()
    }

    /// Its name on the machine, if that is known.
    pub fn real_name(&self, form: NetworkForm) -> Option<&str> {
        let renames_all = matches!(form, NetworkForm::V1 | NetworkForm::Wicked);
        let by = self.more.get("match");
        let is_label = match self.kind {
            Kind::ByMac { is_renamed, .. } => !is_renamed && !renames_all,
            Kind::ByPattern(_) => true,
            _ => by.is_some(),
        };
        let is_named =
            self.more.contains_key("set-name") || by.is_some_and(|by| by["name"] == *self.name);
        if is_label && !is_named {
            None
        } else {
            Some(&self.name)
        }
    }

    /// Whether it takes what this key of `dhcp4-overrides` stands for from DHCP.
    fn leases(&self, key: &str) -> bool {
        self.dhcp4
            && self
                .more
                .get("dhcp4-overrides")
                .is_none_or(|all| all[key] != false)
    }

    /// Of its best IPv4 default route.
    fn default_metric(&self) -> Option<u64> {
        const OF_DHCP: u64 = 100;
        let defaults = self
            .routes
            .iter()
            .filter(|route| route.is_default() && route.is_ipv4() && route.table().is_none());
        let mut metrics: Vec<_> = defaults
            .map(|route| route.metric.unwrap_or(0).into())
            .collect();
        if self.leases("use-routes") {
            let given = self
                .more
                .get("dhcp4-overrides")
                .and_then(|all| all["route-metric"].as_u64());
            metrics.push(given.unwrap_or(OF_DHCP));
        }
        metrics.into_iter().min()
    }

    /// Each setting that only netplan can honour: its dotted path, its key and its value.
    pub fn netplans_own(&self) -> Vec<(String, &str, Value)> {
        if let Kind::Other { section, .. } = self.kind {
            return vec![(self.at.clone(), section, self.more.clone().into())];
        }
        let mut maps = vec![(self.at.clone(), &self.more)];
        if let Some(Value::Object(parameters)) = self.more.get("parameters") {
            maps.push((format!("{}.parameters", self.at), parameters));
        }
        let routes = self.routes.iter().enumerate();
        maps.extend(
            routes.map(|(index, route)| (format!("{}.routes.{index}", self.at), &route.more)),
        );
        let mut all = Vec::new();
        for (at, map) in maps {
            for (key, value) in map.iter().filter(|(key, _)| *key != "parameters") {
                all.push((format!("{at}.{key}"), key.as_str(), value.clone()));
            }
        }
        all
    }

    pub fn mac(&self) -> Option<&Mac> {
        if let Kind::ByMac { mac, .. } = &self.kind {
            Some(mac)
        } else {
            None
        }
    }

    pub fn members(&self) -> &[String] {
        if let Kind::Bond { members, .. } | Kind::Bridge { members, .. } = &self.kind {
            members
        } else {
            &[]
        }
    }

    /// The interfaces that it is built on.
    pub fn below(&self) -> &[String] {
        match &self.kind {
            Kind::Vlan { link, .. } => std::slice::from_ref(link),
            Kind::Other { below, .. } => below,
            _ => self.members(),
        }
    }

    pub fn has_dhcp(&self, ipv4: bool) -> bool {
        if ipv4 { self.dhcp4 } else { self.dhcp6 }
    }

    /// Whether it gets an address of this family.
    pub fn speaks(&self, ipv4: bool) -> bool {
        self.has_dhcp(ipv4)
            || self
                .addresses
                .iter()
                .any(|net| net.addr().is_ipv4() == ipv4)
    }
}
