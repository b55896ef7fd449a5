//! The part of the deploy system that is Debian's: a kernel, an initrd and boot loaders. It is
//! unpacked from packages, so making it takes neither root nor Linux.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::archive::{Archive, Trust};
use super::cache::Cached;
use super::initrd::{self, Entry};
use super::modules;
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::yaml::Document;
use crate::catalog::cloud_images::Images;
use crate::cluster::Cluster;
use crate::features::installers;

/// `images/deploy.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    source: String,
    suite: String,
    key: String,
    components: Vec<String>,
    kernel: String,
    modules: Vec<String>,
    files: BTreeMap<String, Vec<String>>,
    unused_libraries: Vec<String>,
    loaders: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

pub struct System {
    cached: Cached,
    pub architecture: Architecture,
}

impl System {
    /// Asks the archive only if the cache has none.
    pub fn get(cluster: &Cluster, architecture: Architecture) -> Result<Self> {
        let text = assets::text::<Images>("deploy.yaml").expect("the recipe is built in");
        let mut recipe: Recipe = Document::parse(None, &text)
            .and_then(|document| document.decode())
            .expect("the recipe is tested");
        let settings = installers::of_deploy_system(cluster);
        if let Some(own) = settings.source {
            recipe.source = own.to_string();
        }
        let subject = format!("{} {architecture}", recipe.source);
        let pinned = settings.sha256.as_ref().map(ToString::to_string);
        let version = format!("{} {pinned:?} {text}", env!("CARGO_PKG_VERSION"));
        let trust = match settings.sha256 {
            Some(digest) => Trust::Digest(digest),
            None => Trust::Key(hex::decode(&recipe.key)?),
        };
        let cached = Cached::get("deploy", &subject, &version, |folder| {
            say_line!("making the deploy system from {}", recipe.source);
            let made = recipe.make(&trust, architecture, folder);
            made.context("making the deploy system")
        })?;
        Ok(Self {
            cached,
            architecture,
        })
    }

    /// `kernel`, `initrd`, or one of the recipe's loaders.
    pub fn file(&self, name: &str) -> PathBuf {
        self.cached.folder.join(name)
    }

    /// `quiet` leaves the console to our own messages. A later `console` of the user's is added.
    pub fn kernel_args(&self, cluster: &Cluster) -> Vec<String> {
        let serial = match self.architecture {
            Architecture::Amd64 => "console=ttyS0,115200",
            Architecture::Arm64 => "console=ttyAMA0,115200",
        };
        let theirs = installers::of_deploy_system(cluster).kernel_args;
        let mut args = vec!["quiet", "panic=60", "printk.devkmsg=on", "console=tty0"];
        // The kernel takes only one serial console.
        if !theirs.iter().any(|arg| arg.starts_with("console=")) {
            args.push(serial);
        }
        args.extend(theirs.iter().map(|arg| arg.as_str()));
        args.into_iter().map(String::from).collect()
    }
}

impl Recipe {
    fn make(&self, trust: &Trust, architecture: Architecture, folder: &Path) -> Result<()> {
        let (source, suite) = (&self.source, &self.suite);
        let archive = Archive::open(source, trust, suite, &self.components, architecture)?;
        let mut root = self.programs(&archive)?;
        let kernel = self.kernel(&archive, architecture, &mut root)?;
        fs::write(folder.join("kernel"), kernel)?;
        fs::write(folder.join("initrd"), initrd::pack(root)?)?;
        for (name, place) in &self.loaders[&architecture.to_string()] {
            let (package, path) = (&place[0], &place[1]);
            let found = archive.unpack(package, |found| found == path)?.pop();
            let Some((_, Entry::File(bytes))) = found else {
                bail!("the package {package} has no file {path}");
            };
            fs::write(folder.join(name), bytes)?;
        }
        Ok(())
    }

    fn programs(&self, archive: &Archive) -> Result<BTreeMap<String, Entry>> {
        let mut root = BTreeMap::new();
        for folder in ["bin", "sbin", "lib", "lib64"] {
            root.insert(folder.into(), Entry::Link(format!("usr/{folder}")));
        }
        for (package, starts) in &self.files {
            let is_wanted = |path: &str| starts.iter().any(|start| path.starts_with(start));
            let entries = archive.unpack(package, is_wanted)?;
            for start in starts {
                let is_there = entries.iter().any(|(path, _)| path.starts_with(start));
                ensure!(is_there, "the package {package} has no {start}");
            }
            root.extend(entries);
        }
        let is_library = |path: &str| {
            path.starts_with("usr/lib") && path.contains(".so") && !path.contains("/gconv/")
        };
        for package in archive.libraries(self.files.keys(), &self.unused_libraries)? {
            root.extend(archive.unpack(package, is_library)?);
        }
        Ok(root)
    }

    /// Returns the kernel, and adds its modules to `root`.
    fn kernel(
        &self,
        archive: &Archive,
        architecture: Architecture,
        root: &mut BTreeMap<String, Entry>,
    ) -> Result<Vec<u8>> {
        let meta = self.kernel.replace("{arch}", &architecture.to_string());
        let package = archive.depends(&meta)?.first();
        let package = package.with_context(|| format!("{meta} names no kernel"))?;
        let release = package.trim_start_matches("linux-image-");
        let (image, folder) = (
            format!("boot/vmlinuz-{release}"),
            format!("usr/lib/modules/{release}/"),
        );
        let is_wanted = |path: &str| path == image || path.ends_with(".ko.xz");
        let mut files = modules::Files::new();
        for (path, entry) in archive.unpack(package, is_wanted)? {
            if let Entry::File(bytes) = entry {
                files.insert(path.trim_start_matches(&folder).into(), bytes);
            }
        }
        let kernel = files.remove(&image);
        for (path, bytes) in modules::choose(files, &self.modules)? {
            root.insert(format!("{folder}{path}"), Entry::File(bytes));
        }
        kernel.with_context(|| format!("the package {package} has no {image}"))
    }
}
