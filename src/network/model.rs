//! A checked network, in no system's words.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::base::values::Mac;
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
}

#[derive(Clone, Copy)]
pub struct Route {
    pub to: IpNet,
    pub via: Option<IpAddr>,
    pub metric: Option<u32>,
    pub on_link: bool,
}

impl Route {
    pub fn default_via(gateway: IpAddr) -> Self {
        Self {
            to: IpNet::new_assert(gateway, 0).trunc(),
            via: Some(gateway),
            metric: None,
            on_link: false,
        }
    }

    pub fn is_default(&self) -> bool {
        self.to.prefix_len() == 0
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
            .any(|it| !it.dns.is_empty() || it.dhcp4 || it.dhcp6)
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

    /// Whether no other machine is on its link.
    pub fn is_local(&self) -> bool {
        self.name == "lo"
            || matches!(&self.kind, Kind::Bridge { members, .. } if members.is_empty())
    }

    /// Its name on the machine, if that is known.
    pub fn real_name(&self, form: NetworkForm) -> Option<&str> {
        let renames_all = matches!(form, NetworkForm::V1 | NetworkForm::Wicked);
        match self.kind {
            Kind::ByMac {
                is_renamed: false, ..
            } if !renames_all => None,
            Kind::ByPattern(_) => None,
            _ => Some(&self.name),
        }
    }

    /// Of its best IPv4 default route.
    fn default_metric(&self) -> Option<u32> {
        const OF_DHCP: u32 = 100;
        let defaults = self
            .routes
            .iter()
            .filter(|route| route.is_default() && route.is_ipv4());
        let leased = if self.dhcp4 { Some(OF_DHCP) } else { None };
        defaults
            .map(|route| route.metric.unwrap_or(0))
            .chain(leased)
            .min()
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
        if let Kind::Vlan { link, .. } = &self.kind {
            std::slice::from_ref(link)
        } else {
            self.members()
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
