//! What the machines themselves contact.

use std::collections::{BTreeMap, BTreeSet};

use super::Contacts;
use crate::base::architecture::Architecture;
use crate::base::values::{DOCKER_HUB, Word};
use crate::catalog::distro_hosts::DistroHosts;
use crate::catalog::installers::Entry;
use crate::catalog::profile::{Format, Repository};
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine, urls};
use crate::engine::artifacts;
use crate::features::host::ignition_distro;
use crate::features::platform::cozystack::chart_source;
use crate::features::{Inputs, images, installers};

pub(super) fn list(cluster: &Cluster, inputs: &Inputs, contacts: &mut Contacts) {
    for (url, kind, at) in urls::servers(&cluster.config) {
        match url.scheme() {
            // The chart may come from a mirror, and is listed with the downloads.
            "oci" => contacts.declare(url.as_str()),
            "s3" => contacts.add_named("s3.amazonaws.com", "payloads", &at),
            _ => contacts.add_named(url.as_str(), &format!("the {kind} at `{at}`"), &at),
        }
    }
    if cluster.config.payload.bucket == Some(true) {
        let host = match cluster.config.provider {
            Provider::Oci => "objectstorage.oraclecloud.com",
            _ => "s3.amazonaws.com",
        };
        contacts.add(
            host,
            "payloads",
            "set `payload.url` in place of `payload.bucket`",
        );
    }
    if let Some(bucket) = &cluster.config.backup.s3 {
        contacts.add_named(&bucket.url(), "snapshots of etcd", "backup.s3.endpoint");
    }
    if let Some(nfs) = &cluster.config.storage.nfs {
        contacts.add_named(&nfs.server, "volumes", "storage.nfs.server");
    }
    if let Some(url) = cluster
        .config
        .storage
        .drbd_patches
        .as_ref()
        .and_then(|it| it.url())
    {
        contacts.declare(url);
    }
    if cluster.config.bundle.is_none() {
        list_downloads(cluster, contacts);
    }
    list_registries(cluster, inputs, contacts);
    for machine in &cluster.machines {
        contacts.turn_to(Some(machine));
        list_time_and_names(machine, contacts);
        list_packages(cluster, inputs, machine, contacts);
        list_addons(cluster, machine, contacts);
        list_installer(cluster, machine, contacts);
    }
    contacts.turn_to(None);
}

/// Those that the cluster file names are among its URLs.
fn list_downloads(cluster: &Cluster, contacts: &mut Contacts) {
    const BUNDLE: &str = "run `cozybake bundle`, and set `bundle`";
    let config = &cluster.config;
    for artifact in artifacts::table(config) {
        let is_used = artifact.is_program() && (config.join.is_none() || artifact.name != "helm");
        if is_used && config.mirror(artifact.part).is_none() {
            contacts.add(&artifact.url, artifact.name, BUNDLE);
        }
    }
    if config.join.is_none() {
        contacts.add(&chart_source(cluster).0, "the installer chart", BUNDLE);
    }
}

fn list_registries(cluster: &Cluster, inputs: &Inputs, contacts: &mut Contacts) {
    let settings = &cluster.config.registries;
    let images = images::known(cluster, inputs);
    let mut registries: BTreeSet<_> = images.iter().map(|image| &*image.registry).collect();
    // Whatever the list leaves out, an engine's own images and the installer's are on these.
    registries.extend([DOCKER_HUB, "ghcr.io"]);
    for host in settings.auth.keys() {
        contacts.declare(host);
    }
    for registry in registries {
        if settings.mirrors_of(registry).is_empty() && !settings.baked {
            let remedy = "give it a mirror under `registries.mirrors`, or set `registries.baked`";
            contacts.add(registry, "container images", remedy);
        } else if settings.fallback != Some(false) {
            let remedy = "set `registries.fallback: false`";
            contacts.add(registry, "container images that its mirror lacks", remedy);
        }
    }
}

fn list_time_and_names(machine: &Machine, contacts: &mut Contacts) {
    let servers = &machine.host.ntp_servers;
    if servers.is_empty() {
        let host = &DistroHosts::of(&machine.profile).time;
        contacts.add(host, "the time", "set `host.ntp_servers`");
    }
    for server in servers {
        contacts.add_named(server, "the time", "host.ntp_servers");
    }
    let interfaces = machine.static_network.iter().flat_map(|it| &it.interfaces);
    for server in interfaces.flat_map(|interface| &interface.dns) {
        contacts.add_named(&server.to_string(), "names", "network.dns");
    }
}

fn list_packages(cluster: &Cluster, inputs: &Inputs, machine: &Machine, contacts: &mut Contacts) {
    let (host, profile) = (&machine.host, &machine.profile);
    let own = &DistroHosts::of(profile).packages;
    let purpose = format!("packages of {}", profile.title);
    for source in &host.package_sources {
        let url = source.split(' ').next().unwrap_or_default();
        contacts.add_named(url, &purpose, "host.package_sources");
    }
    if profile.format == Format::Ignition {
        for place in own {
            contacts.add(place, &purpose, NO_SETTING);
        }
        let has_extension = profile
            .ignition
            .as_ref()
            .is_some_and(|it| it.zfs_extension.is_some());
        if has_extension && ignition_distro::wants_zfs_extension(cluster, machine) {
            let place = "stable.release.flatcar-linux.net";
            contacts.add(place, "the ZFS extension", "set `host.zfs: false`");
        }
        return;
    }
    let Some(mirror) = &host.package_mirror else {
        let remedy = "set `host.package_mirror` to your mirror, or to `none` for a baked image";
        for place in own {
            contacts.add(place, &purpose, remedy);
        }
        for archive in &profile.archives {
            contacts.add(archive, "headers that have left the mirror", remedy);
        }
        return;
    };
    if let Some(url) = mirror.url() {
        contacts.add_named(url, &purpose, "host.package_mirror");
    }
    if inputs.cloud_config.calls_package_manager() {
        let purpose = "your cloud-config's packages, which come before the mirror is set";
        for place in own {
            contacts.add(place, purpose, "move them to `host.packages`");
        }
    }
}

const NO_SETTING: &str = "no setting removes it: use Flatcar, or a distro with cloud-init";

fn list_addons(cluster: &Cluster, machine: &Machine, contacts: &mut Contacts) {
    let (host, profile) = (&machine.host, &machine.profile);
    let mut add = |packages: &[Word], repositories: &[Repository], or_else: &str| {
        let names: Vec<_> = packages.iter().map(|name| name.as_str()).collect();
        let names = names.join(", ");
        let remedy = if profile.format == Format::Ignition {
            NO_SETTING.into()
        } else if packages.iter().all(|name| host.packages.contains(name)) {
            return;
        } else {
            format!("add {names} to `host.packages`, and a copy to `host.package_sources`{or_else}")
        };
        for repository in repositories {
            for url in repository.key.iter().chain([&repository.url]) {
                contacts.add(url, &names, &remedy);
            }
        }
    };
    if let (Some(true), Some(drbd)) = (host.drbd_dkms, &profile.drbd_dkms) {
        add(&drbd.packages, &drbd.repositories, "");
    }
    if host
        .package_mirror
        .as_ref()
        .is_some_and(|mirror| mirror.url().is_none())
    {
        return;
    }
    let engine = crate::engine::of(&cluster.config);
    if let Some(policy) = profile
        .selinux
        .as_ref()
        .and_then(|it| engine.selinux_policy(it))
    {
        add(&policy.packages, &policy.repositories, "");
    }
    if let Some(zfs) = machine.zfs() {
        add(
            &zfs.packages,
            &zfs.repositories,
            "; or set `host.zfs: false`",
        );
    }
}

/// A machine that is given a baked image needs no installer.
fn list_installer(cluster: &Cluster, machine: &Machine, contacts: &mut Contacts) {
    let profile = &machine.profile;
    let mirror = machine.host.package_mirror.as_ref();
    let is_baked = cluster.config.registries.baked || mirror.is_some_and(|it| it.url().is_none());
    if machine.install_disk.is_none()
        || is_baked
        || installers::of(cluster, profile).source.is_some()
    {
        return;
    }
    if let Ok(Entry {
        source: Some(source),
        ..
    }) = Entry::of(profile, Architecture::Amd64)
    {
        let remedy = format!("set `installers.{}.source`", profile.name);
        contacts.add(
            &source,
            &format!("the installer of {}", profile.title),
            &remedy,
        );
    }
}

pub(super) fn background(cluster: &Cluster) -> BTreeMap<String, String> {
    let profiles = cluster.profiles().into_iter();
    profiles
        .flat_map(|profile| DistroHosts::of(profile).background.clone())
        .collect()
}
