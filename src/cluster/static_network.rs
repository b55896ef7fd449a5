//! A network's place in the cluster: the short form, and the node's own address.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::Path;

use ipnet::IpNet;

use super::{Cluster, Machine};
use crate::base::yaml::{Document, Report};
use crate::catalog::profile::{Format, Profile};
use crate::catalog::provider::Provider;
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
        .filter_map(|machine| Some(((*machine.ip?).into(), machine)));
    let (mut models, mut owners) = (Vec::new(), declared.collect());
    for (index, machine) in cluster.machines.iter().enumerate() {
        let profile = &machine.profile;
        let model = match &machine.network {
            Some(Source::File(path)) => read(&cluster.path_of(path), profile, report),
            _ if may_have_gaps => None,
            Some(Source::Inline(netplan)) => Model::new(
                netplan,
                &format!("{}.network.", machine.at),
                profile,
                report,
            ),
            None => {
                short_form(cluster, machine, report).inspect(|model| model.check(profile, report))
            }
        };
        if let Some(model) = model {
            check_place(cluster, machine, &model, &mut owners, report);
            models.push((index, model));
        }
    }
    models
}

fn read(path: &Path, profile: &Profile, report: &mut Report) -> Option<Model> {
    let document = report.include(Document::read(path))?;
    let netplan = report.include(document.decode())?;
    let mut own = Report::new(&document);
    let model = Model::new(&netplan, "", profile, &mut own);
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
    match network.prefix {
        Some(..8 | 32..) => report.error(
            "network.prefix",
            "this is not a usable prefix length",
            "give 8 to 31, such as 24",
        ),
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

/// `owners` has the addresses of the machines so far.
fn check_place<'a>(
    cluster: &Cluster,
    machine: &'a Machine,
    model: &Model,
    owners: &mut HashMap<IpAddr, &'a Machine>,
    report: &mut Report,
) {
    use Provider::{Aws, Azure, Digitalocean, Gcp, Hetzner, Oci};
    let (name, at, provider) = (
        &machine.name,
        format!("{}.network", machine.at),
        cluster.config.provider,
    );
    if machine.profile.format == Format::CloudInit
        && matches!(provider, Aws | Oci | Gcp | Azure | Hetzner | Digitalocean)
    {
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
    let mut candidates = Vec::new();
    for (net, ip) in model.addresses().filter_map(|(_, net)| {
        if let IpNet::V4(v4) = net {
            Some((net, v4.addr()))
        } else {
            None
        }
    }) {
        for (key, range) in cluster
            .config
            .network
            .cluster_ranges()
            .iter()
            .filter(|(_, range)| range.contains(&ip))
        {
            if machine.ip.is_none_or(|own| *own != ip) {
                report.error(
                    &at,
                    format!("{ip} is inside `{key}` {range}"),
                    format!("move `network.{key}` away from it"),
                );
            }
        }
        if cluster.node_cidrs.is_empty()
            || cluster.node_cidrs.iter().any(|range| range.contains(&ip))
        {
            candidates.push(ip.to_string());
            let first = *owners.entry(net.addr()).or_insert(machine);
            // Two equal values of `ip` are reported as such.
            if first.name != *name && (first.ip != machine.ip || machine.ip.is_none()) {
                report.error(
                    &at,
                    format!("`{name}` and `{}` would both have {ip}", first.name),
                    "give each its own `network`",
                );
            }
        }
    }
    check_address(machine, model, &candidates, report);
}

fn check_address(machine: &Machine, model: &Model, candidates: &[String], report: &mut Report) {
    let (name, at) = (&machine.name, &machine.at);
    let has_dhcp = model.interfaces.iter().any(|interface| interface.dhcp4);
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
