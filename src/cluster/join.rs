//! Rules for a file whose agents join a cluster that something else made, and for the sections of
//! engines that are not in use.

use super::Cluster;
use crate::base::yaml::Report;
use crate::config::engine::EngineName;

/// These act through a server's file.
const OF_SERVERS: [&str; 10] = [
    "api.endpoint",
    "api.tls_sans",
    "api.vip",
    "cozystack",
    "helm",
    "kubeadm.cluster_config",
    "load_balancer",
    "manifests",
    "storage.nfs",
    "storage.replicas",
];

pub(super) fn check_engine_sections(cluster: &Cluster, report: &mut Report) {
    let engine = cluster.config.engine;
    for other in EngineName::ALL.into_iter().filter(|other| *other != engine) {
        let owners = cluster.machines.iter().map(|machine| machine.at.as_str());
        for owner in std::iter::once("").chain(owners) {
            let at = format!("{owner}.{other}");
            if cluster
                .document
                .root
                .at(&at)
                .is_some_and(|section| !section.is_null())
            {
                report.error(
                    at.trim_start_matches('.'),
                    format!("`{other}` has no effect, as the engine is {engine}"),
                    format!("remove it, or use the section `{engine}`"),
                );
            }
        }
    }
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.join.is_none() {
        return;
    }
    if let Some(server) = cluster.servers().next() {
        let hint = "make it an agent: a server needs keys that only the cluster's own tools have";
        report.error(
            format!("{}.role", server.at),
            "only agents can `join`",
            hint,
        );
    } else if cluster.machines.is_empty() {
        report.error(
            "join",
            "there is no agent",
            "add `agent_groups: [{name: agents}]`",
        );
    }
    let of_engine = format!("{}.server_config", cluster.config.engine);
    for key in OF_SERVERS.into_iter().chain([of_engine.as_str()]) {
        if cluster.document.root.at(key).is_some() {
            let message = format!(
                "`{key}` has no effect: a file with `join` never installs a server or the platform"
            );
            report.error(key, message, "remove it, and set it in the cluster itself");
        }
    }
    if cluster.node_cidrs.is_empty() {
        report.error(
            "join",
            "the networks of the cluster's nodes are not known, and firewalls must trust them",
            "list them in `network.node_cidrs`, or with `--node-cidrs`",
        );
    }
    if let Some(machine) = cluster
        .machines
        .iter()
        .find(|machine| machine.pool.is_some())
    {
        report.warn(
            format!("{}.data_disks", machine.at),
            "the node makes its pool, but nothing tells the cluster's LINSTOR of it",
            "add it there with `linstor storage-pool create`",
        );
    }
}
