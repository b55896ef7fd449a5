//! What the install stage fetches: packages, the engine and Helm.

use crate::base::shell::Variables;
use crate::base::values::Word;
use crate::catalog::profile::{Format, Repository};
use crate::config::engine::Part;
use crate::engine::{self, artifacts::Artifact};
use crate::features::draft::Draft;

pub fn add(draft: &mut Draft, artifacts: &[Artifact]) {
    let Draft {
        cluster,
        inputs,
        machine,
        env,
        scripts,
        ..
    } = draft;
    let profile = &*machine.profile;
    scripts.extend(profile.scripts.iter().map(|script| script.as_str()));
    // Ignition's distros have no root on LVM, and grow their own.
    if profile.format == Format::CloudInit && inputs.cloud_config.lets_root_grow() {
        scripts.push("root-volume");
    }
    env.add("DISTRO", &profile.name);
    env.add("OS_ID", &profile.os_id);
    env.extend("OS_VERSION", &profile.os_version);
    env.extend(
        "PACKAGES",
        profile.packages.iter().chain(&machine.host.packages),
    );
    env.extend("KERNEL_PACKAGES", &profile.kernel_packages);
    env.extend(
        "OPTIONAL_KERNEL_PACKAGES",
        &profile.optional_kernel_packages,
    );
    env.extend("UPGRADED_PACKAGES", &profile.upgraded_packages);
    env.extend("ARCHIVES", &profile.archives);

    let is_needed = |artifact: &&Artifact| {
        artifact.is_program() && (machine.is_founder || artifact.part != Part::Helm)
    };
    let programs: Vec<_> = artifacts.iter().filter(is_needed).collect();
    for program in &programs {
        add_artifact(env, program);
    }
    if programs.iter().any(|program| program.digest.is_none()) {
        scripts.push("checksums");
    }

    let policy = profile.selinux.as_ref();
    if let Some(policy) =
        policy.and_then(|policy| engine::of(&cluster.config).selinux_policy(policy))
    {
        scripts.push("selinux");
        add_addon(env, "SELINUX_ADDON", &policy.packages, &policy.repositories);
    }
    if let Some(zfs) = machine.zfs() {
        scripts.push("zfs");
        add_addon(env, "ZFS_ADDON", &zfs.packages, &zfs.repositories);
        env.flag("ZFS_REQUIRED", machine.requires_zfs());
        env.flag("ZFS_STOCK_KERNEL_ONLY", zfs.stock_kernel_only);
    }
}

pub fn add_drbd(
    Draft {
        machine,
        env,
        scripts,
        ..
    }: &mut Draft,
) {
    if let (Some(true), Some(drbd)) = (machine.host.drbd_dkms, &machine.profile.drbd_dkms) {
        scripts.push("drbd");
        add_addon(env, "DRBD_ADDON", &drbd.packages, &drbd.repositories);
    }
}

/// A row of the table that scripts/node/artifacts.sh reads.
pub fn add_artifact(env: &mut Variables, artifact: &Artifact) {
    const EMPTY: &str = "-";
    let needs_checksums = artifact.is_program() && artifact.digest.is_none();
    let architecture = artifact.architecture.to_string();
    let mut cells = vec![
        if artifact.is_program() {
            "program"
        } else {
            "images"
        },
        &architecture,
        artifact.name,
        &artifact.recorded_version,
        &artifact.url,
        artifact.digest.as_ref().map_or(EMPTY, |digest| digest),
        if needs_checksums {
            &artifact.checksums_url
        } else {
            EMPTY
        },
        artifact.member.as_deref().unwrap_or(EMPTY),
        artifact.own_file_name.as_deref().unwrap_or(EMPTY),
    ];
    while cells.last() == Some(&EMPTY) {
        cells.pop();
    }
    env.add("ARTIFACTS", cells.join(" "));
}

/// The arguments of the node program's `install_addon`.
fn add_addon(
    env: &mut Variables,
    name: &'static str,
    packages: &[Word],
    repositories: &[Repository],
) {
    env.add(
        name,
        packages
            .iter()
            .map(|package| package.as_str())
            .collect::<Vec<_>>()
            .join(" "),
    );
    for repository in repositories {
        env.extend(
            name,
            [
                repository.name.as_str(),
                repository.url.as_str(),
                repository.key.as_deref().unwrap_or_default(),
            ],
        );
    }
}
