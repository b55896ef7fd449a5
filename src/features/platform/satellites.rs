//! What LINSTOR's satellites need in order to start: a loader of DRBD that works on their distro,
//! or none, and the patch that a profile may have.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::{packages, storage};
use crate::base::yaml::{Map, Report};
use crate::catalog::profile::{DrbdLoader, Profile};
use crate::cluster::{Cluster, Machine};
use crate::features::{Draft, objects};

/// On the nodes whose satellites need a patch.
const OS_LABEL: &str = "cozybake/os";
/// On the nodes that cannot use the stock loader.
pub const DRBD_LABEL: &str = "cozybake/drbd";
const MAKE_IT_KNOWN: &str = "make it the cluster's `distro` and name the other on each server";

pub fn has_linstor(cluster: &Cluster) -> bool {
    cluster.config.cozystack.creates_package() && !packages::is_disabled(cluster, "linstor")
}

/// The distros that the first server knows of, as an agent must not change its file.
fn known_profiles(cluster: &Cluster) -> impl Iterator<Item = &Profile> {
    let of_servers = cluster.servers().map(|server| &*server.profile);
    cluster
        .default_profile
        .as_deref()
        .into_iter()
        .chain(of_servers)
}

/// An agent does without DRBD if the first server does not bring its loader.
fn loader(cluster: &Cluster, profile: &Profile) -> DrbdLoader {
    let own = profile.drbd_loader;
    if own == DrbdLoader::Stock || known_profiles(cluster).any(|known| known.drbd_loader == own) {
        own
    } else {
        DrbdLoader::None
    }
}

pub fn has_drbd(cluster: &Cluster, machine: &Machine) -> bool {
    loader(cluster, &machine.profile) != DrbdLoader::None
}

fn pod_spec(profile: &Profile) -> Option<&Map> {
    profile.ignition.as_ref()?.satellite_pod.as_ref()
}

/// By the `os_id` that they select.
fn pod_specs(cluster: &Cluster) -> BTreeMap<&str, &Map> {
    let mut specs = BTreeMap::new();
    for profile in known_profiles(cluster) {
        if let Some(spec) = pod_spec(profile) {
            specs.entry(profile.os_id.as_str()).or_insert(spec);
        }
    }
    specs
}

fn configurations(cluster: &Cluster) -> Vec<Value> {
    let mut all = Vec::new();
    for (os_id, spec) in pod_specs(cluster) {
        all.push(json!({
            "apiVersion": "piraeus.io/v1",
            "kind": "LinstorSatelliteConfiguration",
            "metadata": {"name": format!("cozybake-{os_id}")},
            "spec": {"nodeSelector": {OS_LABEL: os_id}, "podTemplate": {"spec": spec}},
        }));
    }
    let mut loaders: BTreeSet<_> = known_profiles(cluster)
        .map(|profile| profile.drbd_loader)
        .collect();
    loaders.remove(&DrbdLoader::Stock);
    // For agents of other distros, and for machines that turn out to have Secure Boot.
    if storage::has_pools(cluster) {
        loaders.insert(DrbdLoader::None);
    }
    for loader in loaders {
        let nodes = json!({"nodes": {DRBD_LABEL: loader.to_string()}});
        all.extend(objects::from_template(&format!("drbd-{loader}"), nodes));
    }
    if cluster.config.proxy.is_some() {
        all.extend(objects::from_template("drbd-proxy", json!({})));
    }
    all
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    if !has_linstor(cluster) {
        return;
    }
    let (specs, has_replicated) = (pod_specs(cluster), storage::has_replicated_class(cluster));
    let mut seen = BTreeSet::new();
    for machine in &cluster.machines {
        let profile = &*machine.profile;
        if !seen.insert(&profile.name) {
            continue;
        }
        let (at, title) = (cluster.origin_of(machine, "distro"), &profile.title);
        if pod_spec(profile).is_some_and(|needed| specs.get(&*profile.os_id) != Some(&needed)) {
            report.warn(
                &at,
                format!("only agents run {title}, so the first server will not patch their LINSTOR satellites"),
                format!("{MAKE_IT_KNOWN}, or apply the patch in docs/ignition.md"),
            );
        }
        if !storage::has_pools(cluster) || has_drbd(cluster, machine) {
            continue;
        }
        let consequence = if has_replicated {
            "pods there cannot use the class `replicated`"
        } else {
            "there is no class `replicated`, which VM disks and tenant clusters use"
        };
        if profile.drbd_loader == DrbdLoader::None {
            let message = format!("{title} has no DRBD, so {consequence}");
            report.warn(at, message, "for replicated volumes, use another distro");
        } else {
            let message =
                format!("only agents run {title}, so they get no DRBD, and {consequence}");
            report.warn(at, message, MAKE_IT_KNOWN);
        }
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, machine) = (draft.cluster, draft.machine);
    let (profile, labels) = (&machine.profile, &mut draft.kubernetes.labels);
    if pod_spec(profile).is_some() {
        labels.push((OS_LABEL.into(), profile.os_id.clone()));
    }
    let loader = loader(cluster, profile);
    if loader != DrbdLoader::Stock {
        labels.push((DRBD_LABEL.into(), loader.to_string()));
    }
    // With DKMS the user means to enrol a key, and the satellite starts once that is done.
    let may_be_refused = loader != DrbdLoader::None && machine.host.drbd_dkms != Some(true);
    if machine.pool.is_some() && may_be_refused {
        draft.scripts.push("lockdown");
    }
    if !machine.is_founder || !has_linstor(cluster) {
        return Ok(());
    }
    let configurations = configurations(cluster);
    if configurations.is_empty() {
        return Ok(());
    }
    objects::add(draft, "25-satellites", &configurations)
}
