//! Network boot: one tree of scripts, answers and kernels, which `server` serves and `export`
//! writes.
//!
//! ```text
//! boot.ipxe                 the same for all; asks for the next
//! machine/MAC.ipxe          names a kernel, an initrd and answers; MAC.cfg is the same for GRUB
//! files/DISTRO/kernel       and initrd, of a vendor's installer
//! deploy/kernel             and initrd, of the deploy system; and the pieces of its images
//! node/NAME/TOKEN/FILE      the answers or the seed, which hold secrets
//! discover/MAC              takes the report of an unknown machine, whose job is below it
//! bundle/NAME               what `cozybake bundle` gathered
//! ```

mod connection;
mod discovery;
pub mod dnsmasq;
pub mod export;
mod files;
pub mod reload;
pub mod server;
pub mod standing;
pub mod state;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::json;

use super::bundle;
use super::deploy::{self, Deploy, Image, Job};
use super::installer::{Answers, Delivery, InstallationId, Installer};
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::findings::bad_input;
use crate::base::values::Mac;
use crate::cluster::Machine;
use crate::pipeline::{self, Project, Route};
use files::BootFiles;

pub struct BootTree {
    pub project: Project,
    /// Where machines reach the tree.
    url: String,
    /// The machines that can be installed, as indexes.
    by_mac: HashMap<Mac, usize>,
    by_name: HashMap<String, usize>,
    /// Every MAC address in the cluster file and its netplans.
    named_macs: HashSet<Mac>,
    architecture: Architecture,
    /// By distro.
    installers: BTreeMap<String, (Installer, Arc<BootFiles>)>,
    deploy: Option<Arc<Deploy>>,
    bundle: bundle::Files,
    by_path: OnceLock<HashMap<String, PathBuf>>,
}

/// A boot loader, by the ending of its scripts.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
enum Loader {
    #[strum(serialize = "ipxe")]
    Ipxe,
    #[strum(serialize = "cfg")]
    Grub,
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
    pub fn new(
        project: Project,
        url: String,
        architecture: Architecture,
        deploy: Option<Arc<Deploy>>,
    ) -> Result<Self> {
        Self::build(project, url, architecture, deploy, None)
    }

    /// The same tree for another version of the cluster file.
    pub fn with(&self, project: Project) -> Result<Self> {
        let (url, deploy) = (self.url.clone(), self.deploy.clone());
        Self::build(project, url, self.architecture, deploy, Some(self))
    }

    fn build(
        mut project: Project,
        url: String,
        architecture: Architecture,
        deploy: Option<Arc<Deploy>>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let bundle = bundle::Files::of(&project)?;
        bundle::serve_from(&mut project.cluster, &format!("{url}/bundle"));
        let able = || {
            project
                .machines
                .iter()
                .enumerate()
                .filter(|(_, machine)| obstacle(machine).is_none())
        };
        let mut sourced = BTreeMap::new();
        for (_, machine) in able() {
            let profile = &machine.profile;
            if sourced.contains_key(&profile.name) || image_for(&deploy, machine)?.is_some() {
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
        let try_answers = |(_, machine): (_, &Machine)| match sourced.get(&machine.profile.name) {
            Some((installer, _)) => {
                Answers::new(&project, machine, installer, Delivery::Exported, None).err()
            }
            None => pipeline::node_files(&project, machine, Route::Medium).err(),
        };
        able()
            .collect::<Vec<_>>()
            .into_par_iter()
            .find_map_first(try_answers)
            .map_or(Ok(()), Err)?;
        let gather = |(distro, (installer, source)): (String, (Installer, String))| {
            let files = match earlier.and_then(|tree| tree.downloads_for(&distro, &installer)) {
                Some(files) => files,
                None => BootFiles::gather(&project, &installer, &source, architecture)?.into(),
            };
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
            named_macs: project
                .machines
                .iter()
                .flat_map(Machine::all_macs)
                .cloned()
                .collect(),
            architecture,
            by_path: OnceLock::new(),
            project,
            url,
            deploy,
            bundle,
        })
    }

    /// The vendor's files that this tree has, if that installer would download the same.
    fn downloads_for(&self, distro: &str, installer: &Installer) -> Option<Arc<BootFiles>> {
        let (known, files) = self.installers.get(distro)?;
        let has_own = |it: &Installer| it.settings.kernel.is_some() || it.settings.image.is_some();
        if has_own(known) || has_own(installer) || known.entry.source != installer.entry.source {
            return None;
        }
        Some(files.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.bundle.iter().next().is_none()
    }

    fn named(&self, name: &str) -> Option<&Machine> {
        Some(&self.project.machines[*self.by_name.get(name)?])
    }

    fn with_mac(&self, mac: &Mac) -> Option<&Machine> {
        Some(&self.project.machines[*self.by_mac.get(mac)?])
    }

    /// Also one that cannot be installed.
    fn listed_with_mac(&self, mac: &Mac) -> Option<&Machine> {
        let mut machines = self.project.machines.iter();
        machines.find(|machine| machine.mac.as_ref() == Some(mac))
    }

    fn file(&self, path: &str) -> Option<PathBuf> {
        let by_path = self.by_path.get_or_init(|| self.files().collect());
        by_path.get(path).cloned()
    }

    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.project
            .machines
            .iter()
            .filter(|machine| obstacle(machine).is_none())
    }

    /// Says which machines are left out, and why.
    fn say_obstacles(&self) {
        if self.project.has_only_the_default_server() {
            return;
        }
        for machine in &self.project.machines {
            obstacle(machine).inspect(|reason| {
                say_line!("{}: never installed from here, as {reason}", machine.name)
            });
        }
    }

    /// The large files, by their path in the tree.
    fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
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
            .map(|(name, path)| (name, path.to_owned()))
            .chain(self.deploy.iter().flat_map(|deploy| deploy.files()))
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

    /// What is in a machine's `folder`.
    fn answers(
        &self,
        machine: &Machine,
        folder: &str,
        takes_reports: bool,
        replaces: Option<&InstallationId>,
    ) -> Result<Answers> {
        let own_url = format!("{}/{folder}", self.url);
        let delivery = if takes_reports {
            Delivery::Served(&own_url)
        } else {
            Delivery::Exported
        };
        let Some(image) = image_for(&self.deploy, machine)? else {
            let (installer, _) = &self.installers[&machine.profile.name];
            return Answers::new(&self.project, machine, installer, delivery, replaces);
        };
        let job = Job {
            image,
            delivery,
            urls: Some((&self.url, &own_url)),
            replaces,
        };
        job.files(&self.project, machine)
    }

    /// A script that is the same for all machines.
    fn common_script(&self, template: &str) -> Result<String> {
        assets::template(
            &format!("netboot/{template}.j2"),
            json!({"url": self.url, "grub_root": self.grub_root()}),
        )
    }

    /// A script that starts the installation with what is in `folder`.
    fn install_script(&self, loader: Loader, machine: &Machine, folder: &str) -> Result<String> {
        let (url, distro) = (&self.url, &machine.profile.name);
        let title = format!("installing {}", machine.name);
        let Some((installer, files)) = self.installers.get(distro) else {
            let mac = machine.mac.as_ref().context("the machine has no MAC")?;
            let overlay = format!("{folder}/{}", deploy::OVERLAY);
            return self.deploy_script(loader, &title, &overlay, mac);
        };
        let image = files
            .image
            .as_ref()
            .map(|(name, _)| format!("{url}/{}", file_path(distro, name)));
        let answers = format!("{url}/{folder}");
        let args = installer.kernel_args(machine, &answers, &image.unwrap_or_default());
        self.boot_script(loader, &title, &file_path(distro, ""), None, &args)
    }

    /// A script that starts the deploy system, with the second initrd at `overlay` in the tree.
    fn deploy_script(
        &self,
        loader: Loader,
        title: &str,
        overlay: &str,
        mac: &Mac,
    ) -> Result<String> {
        let deploy = self.deploy.as_ref().context("there is no deploy system")?;
        let mut args = deploy.system.kernel_args(&self.project);
        args.push(format!("BOOTIF=01-{}", mac.replace(':', "-")));
        let folder = format!("{}/", deploy::FOLDER);
        self.boot_script(loader, title, &folder, Some(overlay), &args)
    }

    /// `folder` has the kernel and the initrd, and ends in a slash.
    fn boot_script(
        &self,
        loader: Loader,
        title: &str,
        folder: &str,
        overlay: Option<&str>,
        args: &[String],
    ) -> Result<String> {
        let context = json!({
            "url": self.url,
            "grub_root": self.grub_root(),
            "title": title,
            "kernel": format!("{folder}kernel"),
            "initrd": format!("{folder}initrd"),
            "overlay": overlay,
            "args": args,
        });
        assets::template(&format!("netboot/install.{loader}.j2"), context)
    }

    /// The URL as GRUB writes it: `(http,HOST)/PATH`.
    fn grub_root(&self) -> String {
        let rest = self.url.trim_start_matches("http://");
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        format!("(http,{host}){path}")
    }
}

fn image_for<'a>(deploy: &'a Option<Arc<Deploy>>, machine: &Machine) -> Result<Option<&'a Image>> {
    match deploy {
        Some(deploy) => deploy.image_for(machine),
        None => Ok(None),
    }
}

/// A profile of the user's is named after its file, which can hold anything.
fn file_path(distro: &str, name: &str) -> String {
    format!(
        "files/{}/{name}",
        crate::catalog::profile::normalised_name(distro)
    )
}
