//! The deploy system: a small Linux that writes a disk image and a node's seed to a machine.
//!
//! It boots from two initrds. The first is Debian's, and the same for all. The second has the scripts
//! of `templates/deploy/`, with one machine's job. Neither holds a secret.

mod archive;
mod cache;
mod image;
mod initrd;
mod job;
pub mod medium;
mod modules;
mod network;
mod pieces;
mod signature;
mod system;
mod table;
mod tftp;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::catalog::profile::{Format, Profile, normalised_name};
use crate::cluster::{Cluster, Machine};

pub use image::Image;
pub use job::{Job, OVERLAY, overlay};
pub use system::System;

/// `FILE` or `DISTRO=FILE`, as typed.
#[derive(Clone)]
pub struct ImageArg {
    distro: Option<String>,
    pub path: PathBuf,
}

impl FromStr for ImageArg {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let (distro, path) = match text.split_once('=') {
            Some((distro, path)) if !Path::new(text).exists() => (Some(distro.into()), path),
            _ => (None, text),
        };
        Ok(Self {
            distro,
            path: path.into(),
        })
    }
}

pub struct Deploy {
    pub system: System,
    /// By distro.
    images: BTreeMap<String, Image>,
}

impl Deploy {
    /// For `machines`, of which those that use cloud-init need an image if any is given. Finds every
    /// fault in the images, and only then downloads.
    pub fn new<'a>(
        cluster: &'a Cluster,
        machines: impl IntoIterator<Item = &'a Machine>,
        typed: &[ImageArg],
        architecture: Architecture,
    ) -> Result<Self> {
        let mut used: Vec<_> = machines.into_iter().map(|it| &*it.profile).collect();
        used.retain(|profile| profile.format == Format::CloudInit);
        used.sort_by_key(|profile| &profile.name);
        used.dedup_by_key(|profile| &profile.name);
        let mut paths = BTreeMap::new();
        for image in typed {
            let distro = &image.profile(cluster, &used)?.name;
            if paths.insert(distro, image.checked_path(distro)?).is_some() {
                let message = format!("there are two images for {distro}");
                return Err(bad_input(message, "give `--image` once for each distro"));
            }
        }
        if let Some(profile) = used.iter().find(|it| !paths.contains_key(&it.name))
            && !typed.is_empty()
        {
            return Err(no_image(profile));
        }
        let open = |(distro, path): (&String, &Path)| Ok((distro.clone(), Image::open(path)?));
        Ok(Self {
            images: paths.into_iter().map(open).collect::<Result<_>>()?,
            system: System::get(cluster, architecture)?,
        })
    }

    /// Nothing, if the machine gets its vendor's installer.
    pub fn image_for(&self, machine: &Machine) -> Result<Option<&Image>> {
        let profile = &machine.profile;
        if self.images.is_empty() || profile.format != Format::CloudInit {
            return Ok(None);
        }
        let image = self.images.get(&profile.name);
        image.map(Some).ok_or_else(|| no_image(profile))
    }

    /// What machines fetch, by its path in the boot tree.
    pub fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let system = ["kernel", "initrd"].map(|name| (name, self.system.file(name)));
        let pieces = self.images.values().flat_map(Image::files);
        system
            .into_iter()
            .chain(pieces)
            .map(|(name, path)| (format!("{FOLDER}/{name}"), path))
    }
}

/// Of the boot tree, and of a medium.
pub const FOLDER: &str = "deploy";

fn no_image(profile: &Profile) -> anyhow::Error {
    bad_input(
        format!("there is no image for {}", profile.title),
        format!("add `--image {}=FILE`", profile.name),
    )
}

impl ImageArg {
    /// `used` are the distros that need an image.
    fn profile<'a>(&self, cluster: &'a Cluster, used: &[&'a Profile]) -> Result<&'a Profile> {
        let mut known = cluster.profiles();
        known.retain(|profile| profile.format == Format::CloudInit);
        let Some(distro) = &self.distro else {
            return match (used, &known[..]) {
                ([only], _) | ([], [only]) => Ok(only),
                (_, []) => Err(bad_input(
                    "`--image` is for the distros that use cloud-init, and no machine runs one",
                    "leave it out: Flatcar and Fedora CoreOS have installers of their own",
                )),
                (_, [first, ..]) => Err(bad_input(
                    "the machines run several distros, and `--image` names none",
                    format!("give one for each, as in `--image {}=FILE`", first.name),
                )),
            };
        };
        let is_it = |it: &&Profile| normalised_name(&it.name) == normalised_name(distro);
        known.into_iter().find(is_it).ok_or_else(|| {
            bad_input(
                format!("no machine runs `{distro}` with cloud-init"),
                "write `--image DISTRO=FILE` with a distro of the cluster file",
            )
        })
    }

    /// A baked image's manifest says what it is. The deploy system looks inside any other.
    fn checked_path(&self, distro: &str) -> Result<&Path> {
        let name = self.path.display();
        if !self.path.is_file() {
            let hint = "give `--image` a cloud image, or one that `cozybake image` baked";
            return Err(bad_input(format!("there is no file {name}"), hint));
        }
        let manifest = std::fs::read_to_string(self.path.with_added_extension("manifest"));
        let manifest = manifest.unwrap_or_default();
        let baked = manifest
            .lines()
            .find_map(|line| line.strip_prefix("distro ")?.split(' ').next());
        match baked {
            Some(baked) if baked != distro => Err(bad_input(
                format!("{name} was baked from {baked}, and the machines run {distro}"),
                format!("bake one with `cozybake image --distro {distro}`"),
            )),
            _ => Ok(&self.path),
        }
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    let add = |sum, byte: &u8| sum << 8 | u64::from(*byte);
    bytes.iter().rfold(0, add)
}
