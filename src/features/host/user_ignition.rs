//! The user's own Ignition configs, which must write only where the distro lets them and cozybake
//! does not.

use anyhow::Result;

use super::ignition_distro::{can_write, cannot_write, is_under, other_paths};
use crate::base::findings::Findings;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::features::draft::Draft;
use crate::plan::user_ignition::UserConfig;

#[derive(Default)]
pub struct UserConfigs {
    configs: Vec<UserConfig>,
}

pub fn read(cluster: &Cluster, report: &mut Report) -> UserConfigs {
    let read = |path: &std::path::PathBuf| report.include(UserConfig::read(&cluster.path_of(path)));
    let configs: Vec<_> = cluster.config.ignition.iter().filter_map(read).collect();
    let profiles: Vec<_> = cluster
        .profiles()
        .into_iter()
        .filter(|profile| profile.ignition.is_some())
        .collect();
    if profiles.is_empty() && !cluster.config.ignition.is_empty() {
        report.error(
            "ignition",
            "no machine boots with Ignition",
            "remove this, or use `cloud_config`",
        );
    }
    for (config, profile) in configs
        .iter()
        .flat_map(|config| profiles.iter().map(move |profile| (config, profile)))
    {
        let mut own = Report::new(&config.document);
        for claim in &config.claims {
            if !can_write(profile, &claim.path)
                && !configs.iter().any(|any| any.mounts(&claim.path))
            {
                own.error(
                    &claim.at,
                    cannot_write(profile, &claim.path),
                    "use a path under /etc or /var",
                );
            }
        }
        report.findings.extend(own.findings);
    }
    UserConfigs { configs }
}

/// Once every file is in the plan.
pub fn add(
    Draft {
        inputs,
        machine,
        plan,
        ..
    }: &mut Draft,
) -> Result<(), Findings> {
    if machine.profile.ignition.is_none() {
        return Ok(());
    }
    let configs = &inputs.ignition.configs;
    for config in configs {
        let ours: Vec<_> = plan
            .files
            .keys()
            .map(String::as_str)
            .chain(other_paths(plan))
            .collect();
        let mut report = Report::new(&config.document);
        for claim in config.claims.iter().filter(|claim| !claim.only_appends) {
            let is_in_the_way = |path: &str| {
                path == claim.path || (!claim.is_folder && is_under(path, &[&claim.path]))
            };
            if let Some(path) = ours.iter().find(|path| is_in_the_way(path)) {
                let message = format!("cozybake writes {path} too, on `{}`", machine.name);
                report.error(
                    &claim.at,
                    message,
                    "add to a file with `append`, and to a unit with `dropins`",
                );
            }
        }
        report.findings.into_result()?;
    }
    plan.ignition.merged = configs.iter().map(|config| config.json.clone()).collect();
    Ok(())
}
