//! Distros that boot with Ignition: what their profiles add, and where files may go.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::base::assets;
use crate::base::findings::{bad_input, unless_secret};
use crate::base::yaml::Report;
use crate::catalog::profile::{Ignition, Profile};
use crate::cluster::{Cluster, Machine};
use crate::engine;
use crate::features::draft::Draft;
use crate::plan::{File, Plan};

/// Read-only, or gone by the time that the system runs.
const SYSTEM_FOLDERS: [&str; 10] = [
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/run", "/tmp", "/proc", "/sys", "/dev",
];
const LATE_FOLDER: &str = "/etc/cozybake/late";
const LATE_UNIT: &str = "cozybake-files.service";

pub(super) fn is_under(path: &str, folders: &[impl AsRef<Path>]) -> bool {
    folders
        .iter()
        .any(|folder| Path::new(path).starts_with(folder))
}

pub(super) fn can_write(profile: &Profile, path: &str) -> bool {
    let mut folders = profile
        .ignition
        .iter()
        .flat_map(|ignition| &ignition.writable);
    folders.any(|folder| {
        is_under(path, &[folder]) && (folder != Path::new("/") || !is_under(path, &SYSTEM_FOLDERS))
    })
}

pub(super) fn cannot_write(profile: &Profile, path: &str) -> String {
    format!(
        "Ignition cannot write {} on {}",
        unless_secret(path),
        profile.title
    )
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let profile = &draft.machine.profile;

    let Some(ignition) = &profile.ignition else {
        return Ok(());
    };
    for (path, text) in &ignition.files {
        draft.plan.add_file(path, File::public(text.as_str()))?;
    }
    if let Some(path) = &ignition.zfs_extension
        && wants_zfs_extension(draft.cluster, draft.machine)
    {
        draft.plan.add_file(path, File::public("zfs\n"))?;
    }

    let parts = &mut draft.plan.ignition;
    parts.user = ignition.user.to_string();
    parts.masked.clone_from(&ignition.masked);

    Ok(())
}

/// A failed download stops the boot, so `auto` leaves it out where the initramfs may not reach the
/// internet.
pub fn wants_zfs_extension(cluster: &Cluster, machine: &Machine) -> bool {
    machine.zfs().is_some() && (machine.requires_zfs() || !may_be_closed(cluster, machine))
}

fn may_be_closed(cluster: &Cluster, machine: &Machine) -> bool {
    let config = &cluster.config;
    let is_mirrored =
        config.proxy.is_some() || config.bundle.is_some() || engine::of(config).facts().is_mirrored;
    is_mirrored || machine.static_network.is_some()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    for machine in &cluster.machines {
        let ignition = machine.profile.ignition.as_ref();
        let downloads_zfs =
            ignition.is_some_and(|it| it.zfs_extension.is_some()) && machine.requires_zfs();
        if downloads_zfs && may_be_closed(cluster, machine) {
            report.warn(
                cluster.origin_of(machine, "host.zfs"),
                format!("{} fetches ZFS from its makers, over DHCP and with no proxy, and does not boot if that fails", machine.profile.title),
                "do without ZFS, unless the machines can reach the internet that way",
            );
        }
    }
}

/// What Ignition writes for us beside the plan's files.
pub(super) fn other_paths(plan: &Plan) -> Vec<&str> {
    let mut paths: Vec<_> = plan.ignition.masked.iter().map(String::as_str).collect();
    if plan.hostname.is_some() {
        paths.push("/etc/hostname");
    }
    paths
}

/// Once every file is in the plan.
pub fn finish(Draft { machine, plan, .. }: &mut Draft) -> Result<()> {
    let profile = &machine.profile;
    let Some(ignition) = &profile.ignition else {
        return Ok(());
    };

    if let Some(path) = other_paths(plan)
        .into_iter()
        .find(|path| plan.files.contains_key(*path))
    {
        return Err(bad_input(
            format!("{path} would be written twice"),
            "give your own file another path",
        ));
    }

    hold_back_late_files(plan, ignition)?;
    match plan.files.keys().find(|path| !can_write(profile, path)) {
        Some(path) => Err(bad_input(
            cannot_write(profile, path),
            "use a path under /etc or /var",
        )),
        None => Ok(()),
    }
}

/// Mounting through Ignition would take the one entry for the root device that the user's config
/// may need.
fn hold_back_late_files(plan: &mut Plan, ignition: &Ignition) -> Result<()> {
    let late: Vec<_> = plan
        .files
        .extract_if(.., |path, _| is_under(path, &ignition.mounted_late))
        .collect();
    if late.is_empty() {
        return Ok(());
    }
    plan.files.extend(
        late.into_iter()
            .map(|(path, file)| (format!("{LATE_FOLDER}{path}"), file)),
    );
    plan.add_unit(
        LATE_UNIT,
        assets::template(
            "ignition/late-files.service",
            json!({"folder": LATE_FOLDER}),
        )?,
    )?;
    plan.enabled_units.push(LATE_UNIT.into());
    Ok(())
}
