//! Distros that boot with Ignition: what their profiles add, where files may go, and the user's own configs.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::base::assets;
use crate::base::findings::{bad_input, unless_secret};
use crate::base::yaml::Report;
use crate::catalog::profile::{Ignition, Profile};
use crate::cluster::Cluster;
use crate::engine::{self, Engine};
use crate::features::Draft;
use crate::plan::user_ignition::UserConfig;
use crate::plan::{File, Plan};

/// Read-only, or gone by the time that the system runs.
const SYSTEM_FOLDERS: [&str; 10] = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/run", "/tmp", "/proc", "/sys", "/dev"];
const LATE_FOLDER: &str = "/etc/cozybake/late";
const LATE_UNIT: &str = "cozybake-files.service";

#[derive(Default)]
pub struct UserConfigs {
    configs: Vec<UserConfig>,
}

pub fn read(cluster: &Cluster, report: &mut Report) -> UserConfigs {
    let read = |path: &std::path::PathBuf| report.include(UserConfig::read(&cluster.path_of(path)));
    let configs: Vec<_> = cluster.config.ignition.iter().filter_map(read).collect();
    let profiles: Vec<_> = cluster.profiles().into_iter().filter(|profile| profile.ignition.is_some()).collect();
    if profiles.is_empty() && !cluster.config.ignition.is_empty() {
        report.error("ignition", "no machine boots with Ignition", "remove this, or use `cloud_config`");
    }
    for (config, profile) in configs.iter().flat_map(|config| profiles.iter().map(move |profile| (config, profile))) {
        let mut own = Report::new(&config.document);
        for claim in &config.claims {
            if !can_write(profile, &claim.path) && !configs.iter().any(|any| any.mounts(&claim.path)) {
                own.error(&claim.at, cannot_write(profile, &claim.path), "use a path under /etc or /var");
            }
        }
        report.findings.extend(own.findings);
    }
    UserConfigs { configs }
}

fn is_under(path: &str, folders: &[impl AsRef<Path>]) -> bool {
    folders.iter().any(|folder| Path::new(path).starts_with(folder))
}

fn can_write(profile: &Profile, path: &str) -> bool {
    let mut folders = profile.ignition.iter().flat_map(|ignition| &ignition.writable);
    folders.any(|folder| is_under(path, &[folder]) && (folder != Path::new("/") || !is_under(path, &SYSTEM_FOLDERS)))
}

fn cannot_write(profile: &Profile, path: &str) -> String {
    format!("Ignition cannot write {} on {}", unless_secret(path), profile.title)
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (inputs, profile) = (&draft.cluster.inputs.ignition, &draft.machine.profile);

    let Some(ignition) = &profile.ignition else { return Ok(()) };
    for (path, text) in &ignition.files {
        draft.plan.add_file(path, File::public(text.as_str()))?;
    }
    if let Some(path) = &ignition.zfs_extension
        && wants_zfs_extension(draft)
    {
        draft.plan.add_file(path, File::public("zfs\n"))?;
    }

    if let Some(network) = &draft.machine.static_network {
        network.add_files(profile.network, &mut draft.plan)?;
    }
    let parts = &mut draft.plan.ignition;
    parts.user = ignition.user.to_string();
    parts.masked.clone_from(&ignition.masked);
    parts.merged = inputs.configs.iter().map(|config| config.json.clone()).collect();
    Ok(())
}

/// A failed download stops the boot, so `auto` leaves it out where the initramfs may not reach the internet.
fn wants_zfs_extension(Draft { cluster, machine, .. }: &Draft) -> bool {
    let config = &cluster.config;
    let is_mirrored = config.proxy.is_some() || config.bundle.is_some() || engine::of(config).facts().is_mirrored;
    let may_be_closed = is_mirrored || machine.static_network.is_some();
    machine.zfs().is_some() && (machine.requires_zfs() || !may_be_closed)
}

/// Once every file is in the plan.
pub fn finish(Draft { cluster, machine, plan, .. }: &mut Draft) -> Result<()> {
    let profile = &machine.profile;
    let Some(ignition) = &profile.ignition else { return Ok(()) };
    let mut not_files: Vec<_> = ignition.masked.iter().map(String::as_str).collect();
    if plan.hostname.is_some() {
        not_files.push("/etc/hostname");
    }
    if let Some(path) = not_files.iter().find(|path| plan.files.contains_key(**path)) {
        return Err(bad_input(format!("{path} would be written twice"), "give your own file another path"));
    }
    for config in &cluster.inputs.ignition.configs {
        let mut report = Report::new(&config.document);
        for claim in config.claims.iter().filter(|claim| !claim.only_appends) {
            let is_in_the_way =
                |ours: &&str| *ours == claim.path || (!claim.is_folder && is_under(ours, &[&claim.path]));
            if let Some(ours) =
                plan.files.keys().map(String::as_str).chain(not_files.iter().copied()).find(is_in_the_way)
            {
                let message = format!("cozybake writes {ours} too, on `{}`", machine.name);
                report.error(&claim.at, message, "add to a file with `append`, and to a unit with `dropins`");
            }
        }
        report.findings.into_result()?;
    }
    hold_back_late_files(plan, ignition)?;
    match plan.files.keys().find(|path| !can_write(profile, path)) {
        Some(path) => Err(bad_input(cannot_write(profile, path), "use a path under /etc or /var")),
        None => Ok(()),
    }
}

/// Mounting through Ignition would take the one entry for the root device that the user's config may need.
fn hold_back_late_files(plan: &mut Plan, ignition: &Ignition) -> Result<()> {
    let late: Vec<_> = plan.files.extract_if(.., |path, _| is_under(path, &ignition.mounted_late)).collect();
    if late.is_empty() {
        return Ok(());
    }
    plan.files.extend(late.into_iter().map(|(path, file)| (format!("{LATE_FOLDER}{path}"), file)));
    plan.add_unit(LATE_UNIT, assets::template("ignition/late-files.service", json!({"folder": LATE_FOLDER}))?)?;
    plan.enabled_units.push(LATE_UNIT.into());
    Ok(())
}
