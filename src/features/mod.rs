//! From a cluster to one machine's plan. Each concern has a module with its settings, its checks and its additions.

pub mod host;
pub mod installers;
mod objects;
pub mod payload;
pub mod platform;
pub mod ports;
mod program;

use anyhow::Result;

use crate::base::shell::Variables;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::engine::artifacts::{self, Artifact};
use crate::engine::kubernetes::Kubernetes;
use crate::engine::{self, Engine};
use crate::plan::{File, Plan};
use host::{
    bundle, cloud_config, extras, hardening, ignition_distro, install, joining, node, proxy, registries, system, tuning,
};
use platform::{cozystack, load_balancer, manifests, satellites, services, storage, vip};

/// The contents of the files that a cluster file names, read once.
#[derive(Default)]
pub struct Inputs {
    pub ignition: ignition_distro::UserConfigs,
    cloud_config: cloud_config::Merged,
    manifests: Vec<File>,
    site: extras::Inputs,
}

impl Inputs {
    pub fn read(cluster: &Cluster, report: &mut Report) -> Self {
        Self {
            ignition: ignition_distro::read(cluster, report),
            cloud_config: cloud_config::read(cluster, report),
            manifests: manifests::read(cluster, report),
            site: extras::read(cluster, report),
        }
    }
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    system::check(cluster, report);
    engine::of(&cluster.config).check(cluster, report);
    cozystack::check(cluster, report);
    services::check(cluster, report);
    storage::check(cluster, report);
    load_balancer::check(cluster, report);
    vip::check(cluster, report);
    proxy::check(cluster, report);
    registries::check(cluster, report);
    tuning::check(cluster, report);
    bundle::check(cluster, report);
    payload::check(cluster, report);
    satellites::check(cluster, report);
    crate::deliver::installer::check(cluster, report);
}

/// A plan in the making, with the files that several concerns add to.
pub struct Draft<'a> {
    pub cluster: &'a Cluster,
    pub machine: &'a Machine,

    pub plan: Plan,
    /// The node program's settings.
    pub env: Variables,
    /// The optional files of `scripts/node/` that this machine needs, in order.
    pub scripts: Vec<&'a str>,
    /// For the engine to spell.
    pub kubernetes: Kubernetes,
}

impl<'a> Draft<'a> {
    fn new(cluster: &'a Cluster, machine: &'a Machine) -> Self {
        let plan = Plan {
            hostname: machine.host_name().map(ToString::to_string),
            ssh_keys: cluster.config.ssh_authorized_keys.iter().map(ToString::to_string).collect(),
            ..Plan::new(machine.profile.format)
        };
        Self {
            cluster,
            machine,
            plan,
            env: Variables::default(),
            scripts: Vec::new(),
            kubernetes: Kubernetes::default(),
        }
    }
}

/// Only the install stage and its settings, with nothing of this cluster but its versions: for baking an image.
pub fn install_plan(cluster: &Cluster, machine: &Machine, artifacts: &[Artifact]) -> Result<Plan> {
    let mut draft = Draft::new(cluster, machine);
    draft.plan = Plan::new(machine.profile.format);
    // Without DRBD, as each machine must sign the module with a key of its own.
    install::add(&mut draft, artifacts);
    program::add_program(&mut draft)?;
    Ok(draft.plan)
}

pub fn plan(cluster: &Cluster, machine: &Machine) -> Result<Plan> {
    let mut draft = Draft::new(cluster, machine);
    let artifacts = artifacts::table(&cluster.config);
    node::add(&mut draft);
    install::add(&mut draft, &artifacts);
    install::add_drbd(&mut draft);
    system::add(&mut draft)?;
    hardening::add(&mut draft);
    tuning::add(&mut draft)?;
    extras::add(&mut draft)?;
    proxy::add(&mut draft)?;
    registries::add(&mut draft)?;
    storage::add(&mut draft)?;
    satellites::add(&mut draft)?;
    ignition_distro::add(&mut draft)?;
    bundle::add(&mut draft, &artifacts);
    cozystack::add(&mut draft)?;
    vip::add(&mut draft)?;
    load_balancer::add(&mut draft)?;
    services::add(&mut draft)?;
    manifests::add(&mut draft)?;
    joining::add(&mut draft);
    engine::of(&cluster.config).configure(cluster, machine, &draft.kubernetes, &mut draft.plan)?;
    program::add_program(&mut draft)?;
    program::add_units(&mut draft)?;
    extras::add_files(&mut draft)?;
    cloud_config::add(&mut draft)?;
    ignition_distro::finish(&mut draft)?;
    Ok(draft.plan)
}
