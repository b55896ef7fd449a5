//! Rules for the section `k3s`, at the top of the cluster file and on each node.

use super::keys;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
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
