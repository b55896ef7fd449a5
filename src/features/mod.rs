//! From a cluster to one machine's plan. Each concern has a module with its checks and its
//! additions.

pub mod aspects;
mod clouds;
mod draft;
pub mod host;
pub mod images;
mod inputs;
pub mod installers;
mod objects;
pub mod outside;
pub mod payload;
pub mod platform;
pub mod ports;
pub mod program;
pub mod stamp;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::engine;
use crate::engine::artifacts::{self, Artifact};
use crate::plan::Plan;
use draft::Draft;
use host::{
    backup, bundle, cloud_config, cloud_disks, extras, hardening, head_start, ignition_distro,
    install, joining, node, package_sources, proxy, registries, static_network, system, tuning,
    user_ignition,
};
use platform::{cozystack, load_balancer, manifests, satellites, services, storage, vip, welcome};

pub use inputs::Inputs;

pub fn check(cluster: &Cluster, report: &mut Report) {
    system::check(cluster, report);
    joining::check(cluster, report);
    engine::of(&cluster.config).check(cluster, report);
    if cluster.config.join.is_none() {
        platform::rules::check(cluster, report);
        services::check(cluster, report);
    }
    storage::check(cluster, report);
    backup::check(cluster, report);
    cloud_disks::check(cluster, report);
    clouds::check(cluster, report);
    load_balancer::check(cluster, report);
    hardening::check(cluster, report);
    ignition_distro::check(cluster, report);
    package_sources::check(cluster, report);
    proxy::check(cluster, report);
    registries::check(cluster, report);
    tuning::check(cluster, report);
    bundle::check(cluster, report);
    payload::check(cluster, report);
    satellites::check(cluster, report);
    installers::check(cluster, report);
}

/// Only the install stage and its settings, with nothing of this cluster but its versions: for
/// baking an image.
pub fn install_plan(
    cluster: &Cluster,
    inputs: &Inputs,
    machine: &Machine,
    artifacts: &[Artifact],
) -> Result<Plan> {
    let mut draft = Draft::new(cluster, inputs, machine);
    draft.plan = Plan::new(machine.profile.format);
    // Without DRBD, as each machine must sign the module with a key of its own.
    install::add(&mut draft, artifacts);
    cloud_disks::add_packages(&mut draft);
    backup::add_packages(&mut draft);
    package_sources::add_for_baking(&mut draft)?;
    draft.scripts.push("bake-network");
    program::add_program(&mut draft)?;
    Ok(draft.plan)
}

/// What a machine does without, when its file has no room. Each step includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Without {
    Nothing,
    HeadStart,
    /// The labels for `apply`, and the first server's closing words and repair of an empty etcd.
    Comforts,
    /// Only for a first server that restores.
    Platform,
}

pub fn plan(
    cluster: &Cluster,
    inputs: &Inputs,
    machine: &Machine,
    without: Without,
) -> Result<Plan> {
    let mut draft = Draft::new(cluster, inputs, machine);
    let mut artifacts = artifacts::table(&cluster.config);
    // With several programs, the one-line form has room only for the processor that Cozystack needs.
    if cluster.secrets.is_none() && cluster.config.engine.parts().len() > 3 {
        artifacts.retain(|artifact| artifact.architecture == Architecture::Amd64);
    }
    node::add(&mut draft);
    install::add(&mut draft, &artifacts);
    install::add_drbd(&mut draft);
    cloud_disks::add_packages(&mut draft);
    backup::add_packages(&mut draft);
    system::add(&mut draft)?;
    hardening::add(&mut draft);
    tuning::add(&mut draft)?;
    extras::add(&mut draft)?;
    package_sources::add(&mut draft)?;
    proxy::add(&mut draft)?;
    registries::add(&mut draft)?;
    storage::add(&mut draft)?;
    cloud_disks::add(&mut draft);
    satellites::add(&mut draft)?;
    ignition_distro::add(&mut draft)?;
    static_network::add(&mut draft)?;
    bundle::add(&mut draft, &artifacts);
    cozystack::add(&mut draft)?;
    vip::add(&mut draft)?;
    load_balancer::add(&mut draft)?;
    services::add(&mut draft)?;
    manifests::add(&mut draft)?;
    joining::add(&mut draft);
    backup::add(&mut draft);
    if without < Without::HeadStart {
        head_start::add(&mut draft);
    }
    if without < Without::Comforts {
        joining::add_repair(&mut draft);
        stamp::add(&mut draft);
        welcome::add(&mut draft);
    }
    if without == Without::Platform {
        backup::leave_platform_out(&mut draft);
    }
    engine::of(&cluster.config).configure(cluster, machine, &draft.kubernetes, &mut draft.plan)?;
    program::add_report(&mut draft)?;
    program::add_program(&mut draft)?;
    program::add_units(&mut draft)?;
    extras::add_files(&mut draft)?;
    cloud_config::add(&mut draft)?;
    proxy::add_to_cloud_config(&mut draft);
    user_ignition::add(&mut draft)?;
    ignition_distro::finish(&mut draft)?;
    stamp::fill_in(&mut draft);
    Ok(draft.plan)
}
