//! Rules for the section `k3s` or `rke2`, at the top of the cluster file and on each node.

use super::{Flavour, keys, passed_on};
use crate::base::yaml::Report;
use crate::cluster::{Cluster, capacity};
use crate::config::releases::Release;
use crate::config::{Api, Role};

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let (config, flavour) = (&cluster.config, Flavour::of(&cluster.config));
    let name = flavour.name;
    check_release(cluster, report);
    if flavour.supervisor_port.is_some() && config.api.port() != Api::DEFAULT_PORT {
        let message = format!("{name}'s API always listens on {}", Api::DEFAULT_PORT);
        report.error(
            "api.port",
            message,
            "remove it; `api.endpoint` may have any port",
        );
    }
    passed_on::check(cluster, report);
    if let Some(server) = cluster.servers().next() {
        capacity::check(
            cluster,
            passed_on::node_prefix_len(&cluster.config, server),
            report,
        );
    }
    for role in [Role::Server, Role::Agent] {
        let (key, config) = config.k3s_or_rke2().config_of(role);
        keys::check(
            config,
            &format!("{name}.{key}"),
            flavour,
            role,
            false,
            report,
        );
    }
    for machine in &cluster.machines {
        let own = machine.k3s_or_rke2(config);
        let shared = [
            ("version", own.version.is_some()),
            ("url", own.url.is_some()),
            ("sha256", own.sha256.is_some()),
        ];
        for (key, _) in shared.iter().filter(|(_, is_set)| *is_set) {
            report.error(
                format!("{}.{name}.{key}", machine.at),
                format!("`{name}.{key}` must be the same on every node"),
                "set it at the top of the file",
            );
        }
        for role in [Role::Server, Role::Agent] {
            let (key, config) = own.config_of(role);
            if config.is_empty() {
                continue;
            }
            let at = format!("{}.{name}.{key}", machine.at);
            if role == machine.role {
                keys::check(config, &at, flavour, role, true, report);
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

fn check_release(cluster: &Cluster, report: &mut Report) {
    let Flavour {
        name,
        first_build,
        program,
        ..
    } = Flavour::of(&cluster.config);
    let Release { version, url, .. } = cluster.config.release(*program);
    if !version.build.starts_with(name) {
        let (major, minor, patch) = (version.major, version.minor, version.patch);
        report.error(
            format!("{name}.version"),
            format!("`{version}` is not a {name} release"),
            format!("did you mean `v{major}.{minor}.{patch}+{first_build}`?"),
        );
    }
    if url
        .to_lowercase()
        .replace("%2b", "+")
        .contains(&format!("+{name}"))
    {
        report.warn(
            format!("{name}.url"),
            "cozybake adds the version and the file's name to this URL",
            "give the folder that holds a folder for each version",
        );
    }
}
