//! A network's place in the cluster: where it comes from, the short form, and the node's own address.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::Path;

use ipnet::IpNet;

use super::{Cluster, Machine, layout};
use crate::base::values::Mac;
use crate::base::yaml::{Document, Report};
use crate::catalog::profile::Format;
use crate::config::netplan::Source;
use crate::network::{Interface, Kind, Model, Route};

/// Where cloud-init must name the interface. No kernel or udev scheme gives out this name.
const SHORT_FORM_NAME: &str = "ether0";

/// The network of each machine that has one, with the machine's index.
pub(super) fn resolve(cluster: &Cluster, report: &mut Report) -> Vec<(usize, Model)> {
    // A value that was refused is now missing, and what follows from that would mislead.
    let may_have_gaps = report.findings.has_errors();
    check_short_form(cluster, report);
    let declared = cluster
        .machines
        .iter()
        .filter_map(|machine| Some((machine.mac.clone()?, machine)));
    let (mut models, mut owners) = (Vec::new(), declared.collect());
    for (index, machine) in cluster.machines.iter().enumerate() {
        let profile = &machine.profile;
        let model = match cluster.netplan_of(machine) {
            _ if layout::awaits_nodes(cluster, machine, report) => None,
            Some((Source::File(path), _)) => {
                read(&cluster.path_of(path), machine, may_have_gaps, report)
            }
            _ if may_have_gaps => None,
            Some((Source::Inline(netplan), at)) => layout::fill(*netplan.clone(), machine, report)
                .and_then(|own| Model::new(&own, &format!("{at}."), profile, report)),
            None => {
                layout::check_needs_none(machine, report);
                short_form(cluster, machine, report).inspect(|model| model.check(profile, report))
            }
        };
        if let Some(model) = model {
            check_place(cluster, machine, &model, report);
            check_macs(cluster, machine, &model, &mut owners, report);
            check_way_out(cluster, machine, &model, report);
            models.push((index, model));
        }
    }
    models
}

impl Cluster {
    /// Whether the file lists no node, as that of a rack which is still to be discovered.
    pub fn has_only_the_default_server(&self) -> bool {
        let listed = self.document.root.get("nodes");
        self.config.join.is_none() && listed.is_none_or(|nodes| nodes.items().is_empty())
    }

    /// The machine's own, or else the one that all share, with its dotted path.
    pub fn netplan_of<'a>(&'a self, machine: &'a Machine) -> Option<(&'a Source, String)> {
        match &machine.network {
            Some(own) => Some((own, format!("{}.network", machine.at))),
            None => Some((
                self.config.network.layout.as_ref()?,
                "network.layout".into(),
            )),
        }
    }
}

fn read(path: &Path, machine: &Machine, may_have_gaps: bool, report: &mut Report) -> Option<Model> {
    let document = report.include(Document::read(path))?;
    let netplan = report.include(document.decode())?;
    let netplan = if may_have_gaps {
        layout::fill(netplan, machine, &mut Report::new(&document))?
    } else {
        layout::fill(netplan, machine, report)?
    };
    let mut own = Report::new(&document);
    let model = Model::new(&netplan, "", &machine.profile, &mut own);
    let warnings = report.include(own.findings.into_result())?;
    report.findings.extend(warnings);
    model
}

fn check_short_form(cluster: &Cluster, report: &mut Report) {
    let network = &cluster.config.network;
    let is_used = cluster
        .machines
        .iter()
        .any(|it| it.ip.is_some() && it.mac.is_some() && it.network.is_none());
    if network.layout.is_some() {
        return layout::check_is_used(cluster, report);
    }
    match network.prefix {
        Some(..8 | 32..) => report.error(
            "network.prefix",
            "this is not a usable prefix length",
            "give 8 to 31, such as 24",
        ),
        Some(_) if cluster.has_only_the_default_server() => {
            layout::warn_of_no_nodes("prefix", report)
        }
        Some(_) if !is_used => report.error(
            "network.prefix",
            "no node takes its address from `prefix`",
            "give nodes an `ip` and a `mac` and no `network` of their own, or remove this",
        ),
        Some(_) => {}
        None => {
            let keys = [
                ("gateway", network.gateway.is_some()),
                ("dns", !network.dns.is_empty()),
            ];
            for (key, _) in keys.iter().filter(|(_, is_set)| *is_set) {
                report.error(
                    format!("network.{key}"),
                    format!("`{key}` has no effect without `prefix`"),
                    "add `prefix: 24`",
                );
            }
        }
    }
}

fn short_form(cluster: &Cluster, machine: &Machine, report: &mut Report) -> Option<Model> {
    let network = &cluster.config.network;
    let (prefix, ip) = (
        network.prefix.filter(|prefix| (8..32).contains(prefix))?,
        machine.ip?,
    );
    let Some(mac) = machine.mac.clone() else {
        let message = format!(
            "`{}` has no `mac`, so it must get {ip} from DHCP",
            machine.name
        );
        report.warn(
            &machine.at,
            message,
            "add its `mac` to make the address static",
        );
        return None;
    };
    let interface = Interface {
        name: SHORT_FORM_NAME.into(),
        at: format!("{}.ip", machine.at),
        kind: Kind::ByMac {
            mac,
            is_renamed: false,
        },
        addresses: vec![IpNet::new_assert((*ip).into(), prefix)],
        routes: network
            .gateway
            .iter()
            .map(|gateway| Route::default_via((**gateway).into()))
            .collect(),
        dns: network.dns.iter().map(|server| (**server).into()).collect(),
        ..Interface::default()
    };
    Some(Model {
        interfaces: vec![interface],
    })
}

/// Where a finding about the machine's network as a whole belongs.
fn place_of(cluster: &Cluster, machine: &Machine) -> String {
    match cluster.netplan_of(machine) {
        Some((_, at)) => at,
        None => format!("{}.network", machine.at),
    }
}

fn check_place(cluster: &Cluster, machine: &Machine, model: &Model, report: &mut Report) {
    let (name, at, provider) = (
        &machine.name,
        place_of(cluster, machine),
        cluster.config.provider,
    );
    if machine.profile.format == Format::CloudInit && provider.is_public_cloud() {
        let message = format!(
            "provider `{provider}` delivers only user-data, which cannot carry the network of `{name}`"
        );
        report.error(
            &at,
            message,
            "set addresses in the cloud, or use `provider: metal` and `cozybake iso`",
        );
    }
    if machine.is_group
        && model
            .interfaces
            .iter()
            .any(|it| !it.addresses.is_empty() || it.mac().or(it.new_mac.as_ref()).is_some())
    {
        let hint = "use `dhcp4` and names, or list the machines under `nodes`";
        return report.error(
            &at,
            "the machines of a group cannot share an address or a MAC address",
            hint,
        );
    }
    let candidates: Vec<_> = model
        .addresses()
        .map(|(_, net)| net.addr())
        .filter(
            |ip| matches!(ip, IpAddr::V4(ip) if !ip.is_loopback() && cluster.may_be_a_nodes(*ip)),
        )
        .collect();
    check_address(machine, model, &candidates, report);
}

/// `owners` has the MAC addresses of the machines so far.
fn check_macs<'a>(
    cluster: &Cluster,
    machine: &'a Machine,
    model: &Model,
    owners: &mut HashMap<Mac, &'a Machine>,
    report: &mut Report,
) {
    // Two equal values of `mac` are reported as such.
    let found_by = model.interfaces.iter().filter_map(Interface::mac);
    for mac in found_by.filter(|mac| machine.mac.as_ref() != Some(mac)) {
        let first = *owners.entry(mac.clone()).or_insert(machine);
        if first.at != machine.at {
            let given = machine.macs.iter().find(|(_, own)| *own == mac);
            let (at, hint) = match given {
                Some((key, _)) => (
                    format!("{}.macs.{key}", machine.at),
                    "correct one of the two",
                ),
                None => (
                    place_of(cluster, machine),
                    "give each node its own `macs`, or match by name",
                ),
            };
            report.error(
                at,
                format!(
                    "`{}` looks for the MAC address {mac}, and `{}` has it already",
                    machine.name, first.name
                ),
                hint,
            );
        }
    }
}

fn check_way_out(cluster: &Cluster, machine: &Machine, model: &Model, report: &mut Report) {
    let (at, subject, route_hint, dns_hint) = match machine.network {
        Some(_) => (
            format!("{}.network", machine.at),
            format!("`{}` has", machine.name),
            "add a route `{to: default, via: ROUTER}`",
            "add `nameservers`",
        ),
        None if cluster.config.network.layout.is_some() => (
            "network.layout".into(),
            "this layout has".into(),
            "add a route `{to: default, via: ROUTER}`",
            "add `nameservers`",
        ),
        None => (
            "network.prefix".into(),
            "these addresses come with".into(),
            "add `gateway`",
            "add `dns`",
        ),
    };
    if !model.has_default_route() {
        let message =
            format!("{subject} no default route, which Kubernetes needs even on a closed network");
        report.warn(&at, message, route_hint);
    }
    // A proxy looks names up for its clients.
    let proxy = cluster
        .config
        .proxy
        .as_ref()
        .and_then(|proxy| proxy.url.host());
    if !model.has_name_server() && !matches!(proxy, Some(url::Host::Ipv4(_))) {
        let message = format!("{subject} no name server, so downloads by name would fail");
        report.warn(&at, message, dns_hint);
    }
}

fn check_address(machine: &Machine, model: &Model, candidates: &[IpAddr], report: &mut Report) {
    let (name, at) = (&machine.name, &machine.at);
    let has_dhcp = model.has_dhcp4();
    match machine.ip.map(|ip| IpAddr::from(*ip)) {
        Some(ip) if model.addresses().any(|(_, net)| net.addr() == ip) => {}
        // A reservation, unless a static address in the same network shows it to be a slip.
        Some(ip) if has_dhcp && !model.addresses().any(|(_, net)| net.contains(&ip)) => {}
        Some(ip) => report.error(
            format!("{at}.ip"),
            format!("{ip} is on no interface of `{name}`"),
            "add it to `addresses`, or correct it",
        ),
        None if candidates.len() > 1 => {
            let message = format!(
                "`{name}` has several addresses that could be the node's: {} and {}",
                candidates[0], candidates[1]
            );
            report.error(format!("{at}.network"), message, "choose one with `ip`");
        }
        None if candidates.is_empty() && !has_dhcp => {
            let message = format!("`{name}` would have no IPv4 address in `node_cidrs`");
            report.error(
                format!("{at}.network"),
                message,
                "add one to `addresses`, or use `dhcp4`",
            );
        }
        None => {}
    }
}
