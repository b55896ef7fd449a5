//! Two labels with which a node tells `apply` what it was built from. Nothing else in the API shows
//! its SSH keys or its firewall.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::aspects::{Aspect, Aspects};
use super::draft::Draft;
use crate::base::yaml::typed;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::config::host::Firewall;
use crate::config::secrets::Secrets;
use crate::engine;
use crate::plan::{File, Plan};

/// A few digits for each of [`STAMPED`].
pub const BUILT: &str = "cozybake/built";
/// The ranges that its firewall admits, as in `10.0.0.0-24_10.0.1.0-24`, unless they are the default.
pub const TRUSTS: &str = "cozybake/trusts";
/// Running nodes carry these in this order, so a new one goes to the end. Versions are left out, as
/// they are upgraded in place.
const STAMPED: [Aspect; 8] = [
    Aspect::Keys,
    Aspect::Identity,
    Aspect::Servers,
    Aspect::ApiNames,
    Aspect::Firewall,
    Aspect::Disks,
    Aspect::Kubernetes,
    Aspect::Host,
];
const DIGITS: usize = 4;
const LONGEST_LABEL: usize = 63;
const NOT_YET_KNOWN: &str = "unknown";

/// Only a cluster that its file founded can be applied to.
fn secrets_of(cluster: &Cluster) -> Option<&Secrets> {
    let secrets = cluster.secrets.as_ref();
    secrets.filter(|_| cluster.config.join.is_none())
}

pub(super) fn add(draft: &mut Draft) {
    if secrets_of(draft.cluster).is_none() {
        return;
    }
    let (cluster, machine) = (draft.cluster, draft.machine);
    let is_default = cluster.config.network.node_cidrs.is_empty() && has_ranges(machine);
    let (trusts, labels) = (trusts(cluster, machine), &mut draft.kubernetes.labels);
    if !is_default && trusts.len() <= LONGEST_LABEL {
        labels.push((TRUSTS.into(), trusts));
    }
    labels.push((BUILT.into(), NOT_YET_KNOWN.into()));
}

fn has_ranges(machine: &Machine) -> bool {
    machine.host.firewall.unwrap_or_default() == Firewall::AllowCluster
}

/// The value of [`TRUSTS`].
pub fn trusts(cluster: &Cluster, machine: &Machine) -> String {
    if !has_ranges(machine) {
        return "0.0.0.0-0".into();
    }
    let ranges = cluster.node_cidrs.iter().map(ToString::to_string);
    Vec::from_iter(ranges).join("_").replace('/', "-")
}

pub fn is_trusted(label: &str, address: Ipv4Addr) -> bool {
    let mut ranges = label.split('_').map(|range| range.replace('-', "/"));
    ranges.any(|range| {
        range
            .parse()
            .is_ok_and(|net: Ipv4Net| net.contains(&address))
    })
}

/// Once the plan is whole.
pub(super) fn fill_in(draft: &mut Draft) {
    let Some(secrets) = secrets_of(draft.cluster) else {
        return;
    };
    let aspects = aspects_of(draft);
    let mut label = format!("{BUILT}=");
    for aspect in STAMPED {
        // Keyed, as anyone who may list nodes could otherwise test guesses of a password.
        label += &secrets.derive("built", &aspects.digest(aspect))[..DIGITS];
    }
    let blank = format!("{BUILT}={NOT_YET_KNOWN}");
    for (path, file) in &mut draft.plan.files {
        if let Ok(text) = str::from_utf8(&file.content.bytes)
            && engine::is_settings_file(path)
            && text.contains(&blank)
        {
            *file = File::private(text.replace(&blank, &label));
        }
    }
}

fn aspects_of(draft: &Draft) -> Aspects {
    let (mut aspects, plan, api) = (Aspects::default(), &draft.plan, &draft.cluster.config.api);
    for (path, file) in &plan.files {
        aspects.add_file(path, &file.content.bytes);
    }
    aspects.add(Aspect::Keys, plan.ssh_keys.join("\n"));
    aspects.add(Aspect::Host, typed::to_string(&plan.cloud_config));
    for config in &plan.ignition.merged {
        aspects.add(Aspect::Host, &config.bytes);
    }
    if draft.machine.role == Role::Server {
        let hosts = api.endpoint.iter().map(|endpoint| endpoint.host().into());
        let names = api.tls_sans.iter().map(ToString::to_string);
        let vip = api.vip.iter().map(ToString::to_string);
        for name in hosts.chain(names).chain(vip) {
            aspects.add(Aspect::ApiNames, name);
        }
    }
    aspects
}

/// The value of [`BUILT`] for a machine that boots this plan.
pub fn of(plan: &Plan) -> Option<&str> {
    let mut settings = plan.files.iter();
    settings.find_map(|(path, file)| {
        let text = engine::is_settings_file(path).then_some(&file.content.bytes)?;
        let (_, rest) = str::from_utf8(text).ok()?.split_once(BUILT)?;
        rest.get(1..=DIGITS * STAMPED.len())
    })
}

/// Between two values of [`BUILT`].
pub fn differences(one: &str, other: &str) -> Vec<Aspect> {
    let [one, other] = [one, other].map(|label| label.as_bytes().chunks(DIGITS));
    let mut differences = Vec::new();
    for (aspect, (one, other)) in STAMPED.into_iter().zip(one.zip(other)) {
        if one != other {
            differences.push(aspect);
        }
    }
    differences
}

/// An engine's settings, with the values of both labels blanked.
pub(super) fn without_labels(settings: &str) -> String {
    let mut text = settings.to_owned();
    for label in [BUILT, TRUSTS] {
        if let Some((before, rest)) = text.split_once(label) {
            let is_value = |c: char| c.is_ascii_alphanumeric() || "=._-".contains(c);
            text = format!("{before}{}", rest.trim_start_matches(is_value));
        }
    }
    text
}
