//! Rules for the section `k3s`, at the top of the cluster file and on each node.

use super::{keys, passed_on};
use crate::base::yaml::Report;
use crate::cluster::{Cluster, capacity};
use crate::config::Role;

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let version = cluster.config.k3s.release().version;
    if !version.build.starts_with("k3s") {
        report.error(
            "k3s.version",
            format!("`{version}` is not a k3s release"),
            format!(
                "did you mean `v{}.{}.{}+k3s1`?",
                version.major, version.minor, version.patch
            ),
        );
    }
    check_mirrors(cluster, report);
    passed_on::check(cluster, report);
    if let Some(server) = cluster.servers().next() {
        capacity::check(
            cluster,
            passed_on::node_prefix_len(&cluster.config, server),
            report,
        );
    }
    if let Some(pods) = capacity::too_few_pods(cluster) {
        let message =
            format!("the nodes hold {pods} pods in all, which may be too few for Cozystack");
        report.warn("k3s.max_pods", message, "leave it out to get 220 on each");
    }
    for role in [Role::Server, Role::Agent] {
        let (key, config) = cluster.config.k3s.config_of(role);
        keys::check(config, &format!("k3s.{key}"), role, false, report);
    }
    for machine in &cluster.machines {
        let own = &machine.k3s;
        let shared = [
            ("version", own.version.is_some()),
            ("url", own.url.is_some()),
            ("sha256", own.sha256.is_some()),
        ];
        for (key, _) in shared.iter().filter(|(_, is_set)| *is_set) {
            report.error(
                format!("{}.k3s.{key}", machine.at),
                format!("`k3s.{key}` must be the same on every node"),
                "set it at the top of the file",
            );
        }
        for role in [Role::Server, Role::Agent] {
            let (key, config) = own.config_of(role);
            if config.is_empty() {
                continue;
            }
            let at = format!("{}.k3s.{key}", machine.at);
            if role == machine.role {
                keys::check(config, &at, role, true, report);
            } else {
                report.error(
                    at,
                    format!("`{key}` is for {role}s only"),
                    format!("use `{}`", own.config_of(machine.role).0),
                );
            }
        }
    }
}

fn check_mirrors(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    let release = config.k3s.release();
    if release.url.contains("+k3s") || release.url.to_lowercase().contains("%2bk3s") {
        let hint = "give the folder that holds a folder for each version";
        report.warn(
            "k3s.url",
            "cozybake adds the version and the file's name to this URL",
            hint,
        );
    }
    for (key, release) in [("k3s", release), ("helm", config.helm.release())] {
        let is_pinned = !release.digests.is_empty() || config.bundle.is_some();
        if release.url.starts_with("http://") && !is_pinned {
            report.warn(
                format!("{key}.url"),
                "over plain HTTP, nothing vouches for the checksum file beside this download",
                "add `sha256`, or use https://",
            );
        }
    }
}
