//! One netplan for many nodes. It names subnets and ethernets, and each node brings its own
//! addresses and MAC addresses. What is wrong with those is reported at the node.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use ipnet::IpNet;

use super::{Cluster, Machine};
use crate::base::findings::Refusal;
use crate::base::yaml::{Document, Report};
use crate::config::netplan::{AddressItem, InterfaceAddress, Match, Netplan, Source};

impl Cluster {
    /// Nothing also for a file that is wrong, which is reported where a machine takes it.
    pub(super) fn layout(&self) -> Option<Netplan> {
        match self.config.network.layout.as_ref()? {
            Source::Inline(netplan) => Some(*netplan.clone()),
            Source::File(path) => Document::read(&self.path_of(path)).ok()?.decode().ok(),
        }
    }
}

pub(super) fn check_is_used(cluster: &Cluster, report: &mut Report) {
    let network = &cluster.config.network;
    let short_form = [
        ("prefix", network.prefix.is_some()),
        ("gateway", network.gateway.is_some()),
        ("dns", !network.dns.is_empty()),
    ];
    for (key, _) in short_form.iter().filter(|(_, is_set)| *is_set) {
        let message = format!("`{key}` has no effect beside `layout`");
        report.error(format!("network.{key}"), message, "say it in the layout");
    }
    if cluster.machines.iter().all(|it| it.network.is_some()) {
        let message = "every machine has a `network` of its own, so none takes this";
        report.error("network.layout", message, "remove one or the other");
    }
}

/// The server of a file without nodes has no address to fill a layout with.
pub(super) fn awaits_nodes(cluster: &Cluster, machine: &Machine, report: &mut Report) -> bool {
    if machine.is_group || !cluster.has_only_the_default_server() {
        return false;
    }
    let Some(layout) = cluster.layout() else {
        return false;
    };
    let awaits = fill(layout, machine, &mut Report::new(&cluster.document)).is_none();
    if awaits {
        warn_of_no_nodes("layout", report);
    }
    awaits
}

pub(super) fn warn_of_no_nodes(key: &str, report: &mut Report) {
    report.warn(
        format!("network.{key}"),
        "there are no `nodes` yet, so the default server does not get this, and uses DHCP",
        "list the machines; `cozybake serve --discover` prints their entries",
    );
}

/// For a machine without a netplan.
pub(super) fn check_needs_none(machine: &Machine, report: &mut Report) {
    let keys = [
        ("addresses", !machine.addresses.is_empty()),
        ("macs", !machine.macs.is_empty()),
    ];
    for (key, _) in keys.iter().filter(|(_, is_set)| *is_set) {
        report.error(
            format!("{}.{key}", machine.at),
            format!("`{key}` has no effect without a netplan"),
            "add `network.layout`, or a `network` for this node",
        );
    }
}

/// The netplan as this machine gets it.
pub(super) fn fill(
    mut netplan: Netplan,
    machine: &Machine,
    report: &mut Report,
) -> Option<Netplan> {
    let mut filler = Filler {
        machine,
        faults: Vec::new(),
    };
    filler.fill_macs(netplan.body());
    filler.fill_addresses(netplan.body());
    let is_whole = filler.faults.is_empty();
    for (key, Refusal { message, hint }) in filler.faults {
        report.error(format!("{}.{key}", machine.at), message, hint);
    }
    is_whole.then_some(netplan)
}

/// Whether it stands for each node's address in it.
pub(super) fn is_subnet(net: &IpNet) -> bool {
    *net == net.trunc() && (1..net.max_prefix_len()).contains(&net.prefix_len())
}

struct Filler<'a> {
    machine: &'a Machine,
    /// Each with a key of the machine's entry.
    faults: Vec<(String, Refusal)>,
}

impl Filler<'_> {
    fn fault(&mut self, key: impl Into<String>, message: String, hint: impl std::fmt::Display) {
        self.faults.push((key.into(), Refusal::new(message, hint)));
    }

    fn has_own_netplan(&self) -> bool {
        self.machine.network.is_some()
    }

    fn fill_macs(&mut self, netplan: &mut Netplan) {
        let (machine, mut seen) = (self.machine, HashSet::new());
        for (key, mac) in &machine.macs {
            let at = format!("macs.{key}");
            if !seen.insert(mac) {
                self.fault(&at, format!("{mac} is given twice"), "correct one");
            }
            if let Some(ethernet) = netplan.ethernets.get_mut(key) {
                ethernet.r#match = Some(Match::by_mac(mac));
            } else {
                let known: Vec<_> = netplan.ethernets.keys().map(|key| key.as_str()).collect();
                self.faults
                    .push((at, Refusal::unknown("ethernet", key, &known)));
            }
        }
        for (key, ethernet) in &netplan.ethernets {
            if ethernet.set_name.is_some() && ethernet.r#match.is_none() && !self.has_own_netplan()
            {
                let message = format!(
                    "`{}` has no MAC address for `{key}`, which the layout renames",
                    machine.name
                );
                self.fault("macs", message, format!("add `macs: {{{key}: MAC}}`"));
            }
        }
    }

    /// Each with its key.
    fn own_addresses(&mut self) -> Vec<(String, IpAddr)> {
        let machine = self.machine;
        let mut own = Vec::from_iter(machine.ip.map(|ip| ("ip".to_owned(), IpAddr::V4(*ip))));
        let mut seen: HashSet<_> = own.iter().map(|(_, ip)| *ip).collect();
        for (index, ip) in machine.addresses.iter().enumerate() {
            let key = format!("addresses.{index}");
            if seen.insert(**ip) {
                own.push((key, **ip));
            } else {
                self.fault(key, format!("the node has {ip} already"), "remove it");
            }
        }
        own
    }

    fn fill_addresses(&mut self, netplan: &mut Netplan) {
        let (mut written, mut gateways) = (Vec::new(), Vec::new());
        for interface in netplan.addressings() {
            written.extend(interface.addresses.iter().map(|item| *item.address));
            gateways.extend(interface.gateways.iter().map(|ip| **ip));
        }
        let (subnets, whole): (Vec<_>, Vec<_>) = written.into_iter().partition(is_subnet);
        // The narrowest subnet around an address is its home.
        let mut homes = HashMap::<IpNet, Vec<IpAddr>>::new();
        for (key, ip) in self.own_addresses() {
            if whole.iter().any(|net| net.addr() == ip) {
                continue;
            }
            let around = subnets.iter().filter(|net| net.contains(&ip));
            let Some(home) = around.max_by_key(|net| net.prefix_len()) else {
                // An `ip` may come from DHCP, which a later rule knows.
                if key != "ip" {
                    let hint = "correct it, or add its subnet to an interface's `addresses`";
                    self.fault(key, format!("{ip} is in no subnet of the netplan"), hint);
                }
                continue;
            };
            homes.entry(*home).or_default().push(ip);
            if has_ends(home) && [home.network(), home.broadcast()].contains(&ip) {
                let message = format!("{ip} is not a machine's address in {home}");
                self.fault(key, message, "give one between the two ends");
            } else if gateways.contains(&ip) {
                let message = format!("{ip} is the gateway of {home}");
                self.fault(key, message, "give the node another address");
            }
        }
        for subnet in subnets.iter().filter(|net| !homes.contains_key(net)) {
            self.lacks(subnet);
        }
        for interface in netplan.addressings() {
            let items = interface.addresses.iter();
            *interface.addresses = items.flat_map(|item| filled(item, &homes)).collect();
        }
    }

    fn lacks(&mut self, subnet: &IpNet) {
        let machine = self.machine;
        // There it is an address like any other, which later rules judge.
        if self.has_own_netplan() {
            return;
        }
        let message = format!(
            "`{}` has no address in {subnet} of the layout",
            machine.name
        );
        let hint = if machine.is_group {
            "give the group a `network` of its own, with `dhcp4`"
        } else {
            "give it one as `ip` or in `addresses`, or give it a `network` of its own"
        };
        self.fault("addresses", message, hint);
    }
}

fn has_ends(subnet: &IpNet) -> bool {
    subnet.addr().is_ipv4() && subnet.prefix_len() < 31
}

fn filled(item: &AddressItem, homes: &HashMap<IpNet, Vec<IpAddr>>) -> Vec<AddressItem> {
    let Some(addresses) = homes.get(&item.address) else {
        return vec![item.clone()];
    };
    let with = |ip: &IpAddr| AddressItem {
        address: InterfaceAddress(IpNet::new_assert(*ip, item.address.prefix_len())),
        options: item.options.clone(),
    };
    addresses.iter().map(with).collect()
}
