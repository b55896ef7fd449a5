//! Lets Kubernetes start before the storage packages are installed. The node itself decides whether
//! its cluster is new; see scripts/node/head-start.sh.

use super::backup;
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, Machine};
use crate::features::Inputs;
use crate::features::draft::Draft;

pub fn applies(cluster: &Cluster, inputs: &Inputs, machine: &Machine) -> bool {
    let has_old_cluster = cluster.config.join.is_some() || backup::restores(inputs, machine);
    // Whether DRBD has loaded decides one of the labels that the node registers with.
    let builds_drbd = machine.host.drbd_dkms == Some(true);
    machine.profile.format == Format::CloudInit && !has_old_cluster && !builds_drbd
}

/// After every other part of the host stage, which the engine needs.
pub fn add(draft: &mut Draft) {
    let (cluster, machine) = (draft.cluster, draft.machine);
    if !applies(cluster, draft.inputs, machine) {
        return;
    }
    draft.scripts.push("head-start");
    if cluster.secrets.is_some() {
        draft.scripts.push("head-start-peers");
    }
    if machine.pool.is_some() {
        draft.scripts.push("head-start-pool");
    }
    if machine.zfs().is_some() {
        draft.scripts.push("head-start-zfs");
    }
}
