//! The site's own mirror of the distro, more sources of packages, and the keys that sign them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::extras;
use crate::base::findings::Refusal;
use crate::base::input;
use crate::base::yaml::Report;
use crate::catalog::distro_hosts::DistroHosts;
use crate::catalog::profile::{Format, Profile};
use crate::cluster::{Cluster, Machine};
use crate::features::draft::Draft;
use crate::plan::{Content, File};

/// Where apt, dnf and zypper keep their sources.
const SOURCE_PATHS: [&str; 3] = [
    "/etc/apt/sources.list",
    "/etc/yum.repos.d/",
    "/etc/zypp/repos.d/",
];

/// By the name that the cluster file uses.
pub type Keys = BTreeMap<PathBuf, Arc<Content>>;

pub fn read(cluster: &Cluster, report: &mut Report) -> Keys {
    let mut keys = Keys::new();
    for machine in &cluster.machines {
        for named in &machine.host.package_keys {
            keys.entry(named.clone()).or_insert_with(|| {
                let at = cluster.origin_of(machine, "host.package_keys");
                let key = report.accept(at, read_key(&cluster.path_of(named)));
                Content::new(key.unwrap_or_default())
            });
        }
    }
    keys
}

fn read_key(path: &Path) -> Result<String, Refusal> {
    input::read_bytes(path)?;
    // A key that is not text is in OpenPGP's binary form, and the hint below suits it.
    let text = input::read_text(path).unwrap_or_default();
    if text.contains("-----BEGIN PGP PUBLIC KEY BLOCK-----") && !text.contains("PRIVATE KEY") {
        return Ok(format!("{}\n", text.trim()));
    }
    Err(Refusal::new(
        format!("{} must hold an armoured public key", path.display()),
        "write it with `gpg --armor --export`",
    ))
}

fn uses_apt(profile: &Profile) -> bool {
    profile.scripts.iter().any(|part| part.as_str() == "apt")
}

/// The first of its settings that the machine has.
fn setting_in_use(machine: &Machine) -> Option<&'static str> {
    let host = &machine.host;
    if host.package_mirror.is_some() {
        Some("host.package_mirror")
    } else if !host.package_sources.is_empty() {
        Some("host.package_sources")
    } else if !host.package_keys.is_empty() {
        Some("host.package_keys")
    } else {
        None
    }
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let mut distro_of_mirror = BTreeMap::new();
    for machine in &cluster.machines {
        let (Some(setting), profile) = (setting_in_use(machine), &machine.profile) else {
            continue;
        };
        let at = cluster.origin_of(machine, setting);
        if profile.format == Format::Ignition {
            let message = format!("`{setting}` is not possible on {}", profile.title);
            let hint = "remove it, or set it only on the nodes of another distro";
            report.error(at, message, hint);
            continue;
        }
        check_spelling(cluster, machine, report);
        let Some(mirror) = &machine.host.package_mirror else {
            continue;
        };
        if let Some(url) = mirror.url() {
            let first: &Profile = distro_of_mirror.entry(url).or_insert(&**profile);
            if first.os_id != profile.os_id {
                let message = format!(
                    "one mirror cannot hold {} and {}",
                    first.title, profile.title
                );
                report.error(&at, message, "give the nodes of each distro their own");
            }
        }
        for file in &machine.host.files {
            if SOURCE_PATHS.iter().any(|path| file.path.starts_with(path)) {
                let message = format!("this would turn off the sources in {}", file.path);
                report.error(&at, message, "list them in `host.package_sources`");
            }
        }
    }
}

fn check_spelling(cluster: &Cluster, machine: &Machine, report: &mut Report) {
    let is_apt = uses_apt(&machine.profile);
    for source in &machine.host.package_sources {
        let hint = match (is_apt, &source.split(' ').collect::<Vec<_>>()[..]) {
            (false, [_]) => continue,
            (false, _) => "give only the URL of the folder that has `repodata`",
            (true, [_, flat]) if flat.ends_with('/') => continue,
            (true, [_, suite, _, ..]) if !suite.ends_with('/') => continue,
            (true, _) => "write `URL SUITE COMPONENT...`, or `URL ./` for a flat one",
        };
        let message = format!(
            "{} cannot read the source `{source}`",
            machine.profile.title
        );
        report.error(
            cluster.origin_of(machine, "host.package_sources"),
            message,
            hint,
        );
    }
}

/// After the certificates, as a source may need them.
pub fn add(draft: &mut Draft) -> Result<()> {
    if setting_in_use(draft.machine).is_none() {
        return Ok(());
    }
    let mirror = &draft.machine.host.package_mirror;
    draft.env.extend("PACKAGE_MIRROR", mirror);
    add_sources(draft)
}

/// `none` is for the machines that boot from the image: the bake keeps the base's own sources.
pub fn add_for_baking(draft: &mut Draft) -> Result<()> {
    let host = &draft.machine.host;
    let mirror = host.package_mirror.as_ref().and_then(|mirror| mirror.url());
    if mirror.is_none() && host.package_sources.is_empty() {
        return Ok(());
    }
    extras::add_trust(draft)?;
    draft.env.extend("PACKAGE_MIRROR", mirror);
    add_sources(draft)
}

fn add_sources(draft: &mut Draft) -> Result<()> {
    let (machine, host) = (draft.machine, &draft.machine.host);
    draft.scripts.push("site-sources");
    if let Some(url) = host.package_mirror.as_ref().and_then(|mirror| mirror.url()) {
        let endings = &DistroHosts::of(&machine.profile).mirror;
        let sources = endings.iter().map(|ending| format!("{url}{ending}"));
        draft.env.extend("PACKAGE_SOURCES", sources);
    }
    draft.env.extend("PACKAGE_SOURCES", &host.package_sources);
    for (index, named) in host.package_keys.iter().enumerate() {
        let key = File {
            content: draft.inputs.package_keys[named].clone(),
            ..File::public("")
        };
        let path = format!("/etc/cozybake/package-keys/cozybake-{index}.asc");
        draft.plan.add_file(path, key)?;
    }
    Ok(())
}
