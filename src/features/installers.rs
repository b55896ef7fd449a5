//! The cluster file's `installers`.

use std::collections::BTreeMap;

use crate::base::architecture::Architecture;
use crate::base::findings::unless_secret;
use crate::base::yaml::Report;
use crate::catalog::installers::{Entry, Files};
use crate::catalog::profile::{Profile, normalised_name};
use crate::cluster::Cluster;
use crate::config::installers::InstallerSettings;

/// Stands in place of a distro's name.
const DEPLOY_SYSTEM: &str = "deploy";

pub fn of(cluster: &Cluster, profile: &Profile) -> InstallerSettings {
    named(cluster, &profile.name)
}

pub fn of_deploy_system(cluster: &Cluster) -> InstallerSettings {
    named(cluster, DEPLOY_SYSTEM)
}

fn named(cluster: &Cluster, name: &str) -> InstallerSettings {
    let wanted = normalised_name(name);
    let found = cluster
        .config
        .installers
        .iter()
        .find(|(distro, _)| normalised_name(distro) == wanted);
    found
        .map(|(_, settings)| settings.clone())
        .unwrap_or_default()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.installers.is_empty() {
        return;
    }
    let mut unclaimed: BTreeMap<_, _> = cluster
        .profiles()
        .into_iter()
        .map(|profile| (normalised_name(&profile.name), profile))
        .collect();
    for (distro, settings) in &cluster.config.installers {
        let at = format!("installers.{distro}");
        if normalised_name(distro) == DEPLOY_SYSTEM {
            if settings.kernel.is_some() || settings.initrd.is_some() || settings.image.is_some() {
                let message = "the deploy system takes only `source`, `sha256` and `kernel_args`";
                report.error(at, message, "give the disk image with `--image`");
            }
            continue;
        }
        let Some(profile) = unclaimed.remove(&normalised_name(distro)) else {
            let message = format!(
                "no machine runs {}, or it is listed twice",
                unless_secret(distro)
            );
            report.error(at, message, "name each distro of the cluster at most once");
            continue;
        };
        let Some(entry) = report.accept(&at, Entry::of(profile, Architecture::Amd64)) else {
            continue;
        };
        if settings.sha256.is_some() {
            let message = "only the deploy system takes a `sha256`";
            report.error(format!("{at}.sha256"), message, "remove it");
        }
        if settings.kernel.is_some() != settings.initrd.is_some() {
            report.error(
                &at,
                "a `kernel` and its `initrd` belong together",
                "give both, or neither",
            );
        }
        if settings.image.is_some() && matches!(entry.files, Files::Listed { .. }) {
            let message = format!("the installer of {} takes no `image`", profile.title);
            report.error(
                format!("{at}.image"),
                message,
                "unpack it on a web server, and name that as `source`",
            );
        }
    }
}
