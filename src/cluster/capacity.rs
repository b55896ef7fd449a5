//! Room for the nodes in `pod_cidr`, and for Cozystack's pods on the nodes.

use super::Cluster;
use crate::base::yaml::Report;

/// Fewer than this, and an agent group has little room to grow.
const GROUP_ROOM: usize = 16;
/// Cozystack's own come to about this.
const PLATFORM_PODS: usize = 100;

/// Each node is given a part of `pod_cidr` with this prefix length, and Cilium waits for it.
pub fn check(cluster: &Cluster, node_prefix_len: u8, report: &mut Report) {
    let pods = cluster.config.network.pod_cidr;
    let room = node_prefix_len
        .checked_sub(pods.prefix_len())
        .map_or(0, |bits| 1_usize << bits);
    let groups = cluster
        .machines
        .iter()
        .filter(|machine| machine.is_group)
        .count();
    let (least, named) = (cluster.machines.len(), cluster.machines.len() - groups);
    let at = "network.pod_cidr";
    let hint = format!(
        "use a wider `{at}`, as it cannot grow later: each node takes a /{node_prefix_len}"
    );
    if least > room {
        let nodes = if room == 1 { "node" } else { "nodes" };
        let there_are = if groups > 0 {
            "will be at least"
        } else {
            "are"
        };
        let message =
            format!("`pod_cidr` {pods} has room for {room} {nodes}, and there {there_are} {least}");
        // A file of this size may list more machines than ever run at once.
        if room >= 256 {
            report.warn(
                at,
                format!("{message}; the rest would never be ready"),
                hint,
            );
        } else {
            report.error(at, message, hint);
        }
    } else if groups > 0 && room - named < GROUP_ROOM {
        let message = format!(
            "`pod_cidr` {pods} leaves room for only {} machines of agent groups",
            room - named
        );
        report.warn(at, message, hint);
    }
}

pub(super) fn check_pods(cluster: &Cluster, report: &mut Report) {
    let total: usize = cluster
        .machines
        .iter()
        .map(|machine| usize::from(machine.max_pods()))
        .sum();
    let can_grow = cluster.machines.iter().any(|machine| machine.is_group);
    if total < PLATFORM_PODS && !can_grow && cluster.config.join.is_none() {
        report.warn(
            format!("{}.max_pods", cluster.config.engine),
            format!("the nodes hold {total} pods in all, which may be too few for Cozystack"),
            "leave it out to get 220 on each",
        );
    }
}
