//! Network boot: one tree of scripts, answers and kernels, which `server` serves and `export`
//! writes.
//!
//! ```text
//! boot.ipxe                 the same for all; asks for the next
//! machine/MAC.ipxe          names a kernel, an initrd and answers
//! files/DISTRO/kernel       and initrd
//! node/NAME/TOKEN/FILE      the answers, which hold secrets
//! bundle/NAME               what `cozybake bundle` gathered
//! ```

mod connection;
pub mod dnsmasq;
pub mod export;
mod files;
pub mod server;
pub mod standing;
pub mod state;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::json;

use super::bundle;
use super::installer::{Answers, Delivery, InstallationId, Installer};
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::findings::bad_input;
use crate::base::values::Mac;
use crate::cluster::Machine;
use crate::pipeline::Project;
use files::BootFiles;

pub struct BootTree {
    pub project: Project,
    /// Where machines reach the tree.
    url: String,
    /// The machines that can be installed, as indexes.
    by_mac: HashMap<Mac, usize>,
    by_name: HashMap<String, usize>,
    /// By distro.
    installers: BTreeMap<String, (Installer, BootFiles)>,
    bundle: bundle::Files,
}

/// Why a machine cannot be installed over the network.
pub fn obstacle(machine: &Machine) -> Option<&'static str> {
    match (&machine.mac, &machine.install_disk) {
        _ if machine.is_group => Some("it is an agent group"),
        (None, _) => Some("it has no `mac`"),
        (_, None) => Some("it has no `install_disk`"),
        _ => None,
    }
}

impl BootTree {
    /// Finds every fault in the input, and only then downloads.
    pub fn new(mut project: Project, url: String, architecture: Architecture) -> Result<Self> {
        let bundle = bundle::Files::of(&project)?;
        bundle::serve_from(&mut project.cluster, &format!("{url}/bundle"));
        let able = || {
            project
                .machines
                .iter()
                .enumerate()
                .filter(|(_, machine)| obstacle(machine).is_none())
        };
        if able().next().is_none() && bundle.iter().next().is_none() {
            return Err(bad_input(
                "no node has both a `mac` and an `install_disk`",
                "give both to each node to install",
            ));
        }
        let mut sourced = BTreeMap::new();
        for profile in able().map(|(_, machine)| &machine.profile) {
            if sourced.contains_key(&profile.name) {
                continue;
            }
            let installer = Installer::new(&project, profile, architecture)?;
            let source = installer.entry.source.clone().ok_or_else(|| {
                let hint = format!(
                    "unpack its DVD on a web server, and add `installers: {{{}: {{source: URL}}}}`",
                    profile.name
                );
                bad_input(
                    format!("{} has no public source to install from", profile.title),
                    hint,
                )
            })?;
            sourced.insert(profile.name.clone(), (installer, source));
        }
        let try_answers = |(_, machine): (_, &Machine)| {
            Answers::new(
                &project,
                machine,
                &sourced[&machine.profile.name].0,
                Delivery::Exported,
                None,
            )
            .err()
        };
        able()
            .collect::<Vec<_>>()
            .into_par_iter()
            .find_map_first(try_answers)
            .map_or(Ok(()), Err)?;
        let gather = |(distro, (installer, source)): (String, (Installer, String))| {
            let files = BootFiles::gather(&project, &installer, &source, architecture)?;
            Ok((distro, (installer, files)))
        };
        Ok(Self {
            by_mac: able()
                .filter_map(|(index, machine)| Some((machine.mac.clone()?, index)))
                .collect(),
            by_name: able()
                .map(|(index, machine)| (machine.name.to_string(), index))
                .collect(),
            installers: sourced.into_iter().map(gather).collect::<Result<_>>()?,
            project,
            url,
            bundle,
        })
    }

    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.project
            .machines
            .iter()
            .filter(|machine| obstacle(machine).is_none())
    }

    /// Says which machines are left out, and why.
    fn say_obstacles(&self) {
        for machine in &self.project.machines {
            obstacle(machine).inspect(|reason| {
                say_line!("{}: never installed from here, as {reason}", machine.name)
            });
        }
    }

    /// The large files, by their path in the tree.
    fn files(&self) -> impl Iterator<Item = (String, &Path)> {
        let all = self
            .installers
            .iter()
            .flat_map(|(distro, (_, files))| files.all().map(move |file| (distro, file)));
        let bundle = self
            .bundle
            .iter()
            .map(|(name, path)| (format!("bundle/{name}"), path));
        all.map(|(distro, (name, path))| (file_path(distro, name), path))
            .chain(bundle)
    }

    /// The path of a machine's answers. Nobody can work it out without the cluster's secrets.
    fn folder(&self, machine: &Machine, purpose: &str) -> Result<String> {
        let secrets = self
            .project
            .secrets
            .as_ref()
            .context("network boot needs the cluster's secrets")?;
        Ok(format!(
            "node/{}/{}",
            machine.name,
            secrets.derive(purpose, &machine.name)
        ))
    }

    fn answers(
        &self,
        machine: &Machine,
        delivery: Delivery,
        replaces: Option<&InstallationId>,
    ) -> Result<Answers> {
        Answers::new(
            &self.project,
            machine,
            &self.installers[&machine.profile.name].0,
            delivery,
            replaces,
        )
    }

    /// A script that is the same for all machines.
    fn common_script(&self, template: &str) -> Result<String> {
        assets::template(
            &format!("netboot/{template}.j2"),
            json!({"url": self.url, "grub_root": self.grub_root()}),
        )
    }

    /// A script that starts the installer with the answers in `folder`.
    fn install_script(&self, template: &str, machine: &Machine, folder: &str) -> Result<String> {
        let (url, distro) = (&self.url, &machine.profile.name);
        let (installer, files) = &self.installers[distro];
        let image = files
            .image
            .as_ref()
            .map(|(name, _)| format!("{url}/{}", file_path(distro, name)));
        let context = json!({
            "url": url,
            "grub_root": self.grub_root(),
            "name": machine.name,
            "disk": machine.install_disk,
            "kernel": file_path(distro, "kernel"),
            "initrd": file_path(distro, "initrd"),
            "args": installer.kernel_args(machine, &format!("{url}/{folder}"), &image.unwrap_or_default()),
        });
        assets::template(&format!("netboot/{template}.j2"), context)
    }

    /// The URL as GRUB writes it: `(http,HOST)/PATH`.
    fn grub_root(&self) -> String {
        let rest = self.url.trim_start_matches("http://");
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        format!("(http,{host}){path}")
    }
}

/// A profile of the user's is named after its file, which can hold anything.
fn file_path(distro: &str, name: &str) -> String {
    format!(
        "files/{}/{name}",
        crate::catalog::profile::normalised_name(distro)
    )
}
