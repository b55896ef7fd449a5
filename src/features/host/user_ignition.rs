//! The user's own Ignition configs, which must write only where the distro lets them and cozybake
//! does not.

use anyhow::Result;

use super::ignition_distro::{can_write, cannot_write, is_under, other_paths};
use super::login;
use super::taken_paths::{self, TakenPaths};
use crate::base::findings::Findings;
use crate::base::values::SshKey;
use crate::base::yaml::{self, Node, Report};
use crate::catalog::profile::Profile;
use crate::cluster::Cluster;
use crate::features::draft::Draft;
use crate::plan::user_ignition::{Kind, UserConfig};

#[derive(Default)]
pub struct UserConfigs {
    configs: Vec<UserConfig>,
}

impl UserConfigs {
    pub(super) fn give_a_way_in(&self) -> bool {
        self.configs.iter().any(|config| {
            config.users().any(|(_, user)| can_log_in(user))
                || config
                    .claims
                    .iter()
                    .any(|claim| login::holds_keys(&claim.path))
        })
    }
}

fn can_log_in(user: &Node) -> bool {
    let keys = user.get("sshAuthorizedKeys").map_or(&[][..], Node::items);
    let mut lines = keys.iter().filter_map(Node::text).flat_map(str::lines);
    let hash = user.get("passwordHash").and_then(Node::text_unless_null);
    let has_password = hash.is_some_and(|hash| !hash.is_empty() && !hash.starts_with(['*', '!']));
    !is_removed(user) && (has_password || lines.any(SshKey::is_meant))
}

fn is_removed(user: &Node) -> bool {
    user.get("shouldExist")
        .and_then(Node::text)
        .and_then(yaml::as_bool)
        == Some(false)
}

fn check_account(cluster: &Cluster, config: &UserConfig, profile: &Profile, report: &mut Report) {
    let account = profile
        .ignition
        .as_ref()
        .map(|ignition| ignition.user.as_str());
    for (at, user) in config.users() {
        let has_keys = !cluster.config.ssh_authorized_keys.is_empty();
        if has_keys && is_removed(user) && user.get("name").and_then(Node::text) == account {
            report.error(
                format!("{at}.shouldExist"),
                "without this user, the cluster file's `ssh_authorized_keys` have no account",
                "move those keys to a user of this config",
            );
        }
    }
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
        check_account(cluster, config, profile, &mut own);
        for (at, text) in config.texts() {
            taken_paths::check_for_installer(cluster, &text, &at, &mut own);
        }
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
        cluster,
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
        let taken = TakenPaths::of(cluster, machine);
        let mut report = Report::new(&config.document);
        for claim in &config.claims {
            let at_run_time = match claim.kind {
                Kind::File => taken.against_file(&claim.path),
                Kind::Folder | Kind::Link => taken.against_folder(&claim.path),
            };
            let is_in_the_way = |path: &str| {
                path == claim.path || (claim.kind != Kind::Folder && is_under(path, &[&claim.path]))
            };
            if let Some(clash) = at_run_time {
                report.error(&claim.at, clash.message, clash.hint);
            } else if !claim.only_appends
                && let Some(path) = ours.iter().find(|path| is_in_the_way(path))
            {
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
