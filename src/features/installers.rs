//! The cluster file's `installers`.

use std::collections::BTreeMap;

use crate::base::architecture::Architecture;
use crate::base::findings::unless_secret;
use crate::base::yaml::Report;
use crate::catalog::installers::{Entry, Files};
use crate::catalog::profile::{Profile, normalised_name};
use crate::cluster::Cluster;
use crate::config::installers::InstallerSettings;

pub fn of(cluster: &Cluster, profile: &Profile) -> InstallerSettings {
    let wanted = normalised_name(&profile.name);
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
