//! What the install stage fetches: packages, k3s and Helm.

use super::Draft;
use crate::artifact::Release;
use crate::config::Word;
use crate::profile::Repository;
use crate::shell::Variables;

pub(super) fn add(draft: &mut Draft) {
    let Draft { cluster, machine, env, scripts, .. } = draft;
    let profile = &*machine.profile;
    scripts.extend(profile.scripts.iter().map(|script| script.as_str()));
    env.add("DISTRO", &profile.name);
    env.add("OS_ID", &profile.os_id);
    env.extend("OS_VERSION", &profile.os_version);
    env.extend("PACKAGES", profile.packages.iter().chain(&machine.host.packages));
    env.extend("KERNEL_PACKAGES", &profile.kernel_packages);
    env.extend("OPTIONAL_KERNEL_PACKAGES", &profile.optional_kernel_packages);
    env.extend("ARCHIVES", &profile.archives);

    let k3s = cluster.config.k3s.release();
    env.add("K3S_RELEASE", k3s.k3s_folder());
    add_digests(env, "K3S_SHA256", &k3s);
    let helm = machine.is_founder.then(|| cluster.config.helm.release());
    if let Some(helm) = &helm {
        env.add("HELM_RELEASE", helm.helm_stem());
        add_digests(env, "HELM_SHA256", helm);
    }
    if helm.iter().chain([&k3s]).any(|release| release.digests.contains(&None)) {
        scripts.push("checksums");
    }

    if let Some(policy) = &profile.selinux {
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

pub(super) fn add_drbd(Draft { machine, env, scripts, .. }: &mut Draft) {
    if let (Some(true), Some(drbd)) = (machine.host.drbd_dkms, &machine.profile.drbd_dkms) {
        scripts.push("drbd");
        add_addon(env, "DRBD_ADDON", &drbd.packages, &drbd.repositories);
    }
}

fn add_digests(env: &mut Variables, name: &'static str, release: &Release) {
    env.extend(name, release.digests.iter().map(|digest| digest.as_deref().unwrap_or_default()));
}

/// The arguments of the node program's `install_addon`.
fn add_addon(env: &mut Variables, name: &'static str, packages: &[Word], repositories: &[Repository]) {
    env.add(name, packages.iter().map(|package| package.as_str()).collect::<Vec<_>>().join(" "));
    for repository in repositories {
        env.extend(
            name,
            [repository.name.as_str(), repository.url.as_str(), repository.key.as_deref().unwrap_or_default()],
        );
    }
}
