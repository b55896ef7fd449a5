//! What features add to.

use super::Inputs;
use crate::base::shell::Variables;
use crate::cluster::{Cluster, Machine};
use crate::engine::kubernetes::Kubernetes;
use crate::plan::Plan;

/// A plan in the making, with the files that several concerns add to.
pub struct Draft<'a> {
    pub cluster: &'a Cluster,
    pub inputs: &'a Inputs,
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
    pub fn new(cluster: &'a Cluster, inputs: &'a Inputs, machine: &'a Machine) -> Self {
        let plan = Plan {
            hostname: machine.host_name().map(ToString::to_string),
            ssh_keys: cluster
                .config
                .ssh_authorized_keys
                .iter()
                .map(ToString::to_string)
                .collect(),
            ..Plan::new(machine.profile.format)
        };
        Self {
            cluster,
            inputs,
            machine,
            plan,
            env: Variables::default(),
            scripts: Vec::new(),
            kubernetes: Kubernetes::default(),
        }
    }
}
