//! Patches for LINSTOR's satellites, on the distros whose profile has one.

use anyhow::Result;
use serde_json::json;

use crate::base::yaml::{self, Map, Report};
use crate::catalog::profile::Profile;
use crate::cluster::Cluster;
use crate::features::{Draft, objects};

/// On the nodes whose satellites need a patch.
const OS_LABEL: &str = "cozybake/os";

fn has_linstor(cluster: &Cluster) -> bool {
    let settings = &cluster.config.cozystack;
    settings.creates_package()
        && settings
            .platform_variant
            .as_ref()
            .is_none_or(|name| name.contains("-full"))
}

fn pod_spec(profile: &Profile) -> Option<&Map> {
    profile.ignition.as_ref()?.satellite_pod.as_ref()
}

fn patch(profile: &Profile) -> Option<Map> {
    Some(yaml::map(json!({
        "apiVersion": "piraeus.io/v1",
        "kind": "LinstorSatelliteConfiguration",
        "metadata": {"name": format!("cozybake-{}", profile.os_id)},
        "spec": {
            "nodeSelector": {OS_LABEL: profile.os_id},
            "podTemplate": {"spec": pod_spec(profile)?},
        },
    })))
}

/// Only for the cluster's distro and those of servers, as an agent must not change the first
/// server's file.
fn patches(cluster: &Cluster) -> Vec<Map> {
    let mut patches = Vec::new();
    if let Some(machine) = cluster
        .machines
        .iter()
        .find(|machine| machine.distro.is_none())
    {
        patches.extend(patch(&machine.profile));
    }
    patches.extend(
        cluster
            .servers()
            .filter_map(|server| patch(&server.profile)),
    );
    if cluster
        .machines
        .iter()
        .all(|machine| machine.distro.is_some())
        && let Some(name) = &cluster.config.distro
        && let Ok(profile) = Profile::built_in(name)
    {
        patches.extend(patch(&profile));
    }
    patches.sort_by_cached_key(|patch| patch["metadata"].to_string());
    patches.dedup_by(|a, b| a["metadata"] == b["metadata"]);
    patches
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    if !has_linstor(cluster) {
        return;
    }
    for profile in cluster.profiles() {
        if patch(profile).is_none_or(|needed| patches(cluster).contains(&needed)) {
            continue;
        }
        let agent = cluster
            .machines
            .iter()
            .find(|machine| machine.profile.name == profile.name);
        report.warn(
            format!("{}.distro", agent.map_or("", |agent| &agent.at)),
            format!("only agents run {}, so the first server will not patch their LINSTOR satellites", profile.title),
            "make it the cluster's `distro` and name the other on each server, or apply the patch in docs/ignition.md",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let profile = &draft.machine.profile;
    if pod_spec(profile).is_some() {
        draft
            .kubernetes
            .labels
            .push((OS_LABEL.into(), profile.os_id.clone()));
    }
    if !draft.machine.is_founder || !has_linstor(draft.cluster) {
        return Ok(());
    }
    let patches = patches(draft.cluster);
    if patches.is_empty() {
        Ok(())
    } else {
        objects::add(draft, "25-satellites", &patches)
    }
}
