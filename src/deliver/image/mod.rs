//! Baking a disk image: one boot under QEMU runs the node program's install stage, then removes the
//! guest's identity.

mod base;
mod boot;
mod containers;
pub mod disk;
pub mod emulator;
mod options;
pub mod process;
mod report;
mod seed;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bundle::{self, Files, Item, Items};
use crate::base::architecture::Architecture;
use crate::base::output;
use crate::cluster::Cluster;
use crate::config::bundle::Bundle;
use crate::config::engine::Part;
use crate::download::{self, Downloader};
use crate::engine;
use crate::engine::artifacts::{self, Artifact};
use crate::features;
use crate::pipeline::Project;

use containers::Containers;

pub use base::{Base, Checksum};
pub use disk::Format;
pub use options::Options;

const ENDINGS: [&str; 2] = ["manifest", "sha256"];

pub struct Bake<'a> {
    pub base: Base,
    pub options: &'a Options,
    pub format: Format,
    pub target: &'a Path,
}

/// The image and the files that are written beside it.
pub fn outputs(target: &Path) -> Vec<PathBuf> {
    ENDINGS
        .iter()
        .map(|ending| target.with_added_extension(ending))
        .chain([target.into()])
        .collect()
}

impl Bake<'_> {
    /// For machines like the one at `index`.
    pub fn run(&self, mut project: Project, index: usize) -> Result<()> {
        let containers = Containers::of(&project, self.options.arch)?;
        let mut options = self.options.clone();
        options.size += containers.as_ref().map_or(0, Containers::gib);
        let boot = boot::Boot::prepare(&options)?;
        let downloader = Downloader::new()?;
        let mut artifacts = artifacts::table(&project.config);
        let files = fetch(&project, &mut artifacts, self.options.arch, &downloader)?;
        let base = self.base.fetch(&downloader)?;

        let machine = &mut project.cluster.machines[index];
        // One image serves every role, so it gets Helm too.
        machine.is_founder = true;
        if machine.host.drbd_dkms == Some(true) {
            say_line!(
                "warning: DRBD is left to the first boot, since each machine must sign it with a key of its own"
            );
        }
        let mut plan = features::install_plan(
            &project,
            &project.inputs,
            &project.machines[index],
            &artifacts,
        )?;
        if containers.is_some() {
            containers::add_server(&mut plan, &project.machines[index].profile)?;
        }

        process::catch_interrupts()?;
        // The seed in it can hold a proxy's password.
        let mut scratch = tempfile::Builder::new();
        let scratch = scratch
            .prefix(".cozybake-")
            .permissions(fs::Permissions::from_mode(0o700));
        let scratch = scratch.tempdir_in(output::folder_of(self.target));
        let scratch =
            scratch.with_context(|| format!("writing beside {}", self.target.display()))?;
        let seed = scratch.path().join(emulator::SEED);
        seed::write(plan, &files, containers.as_ref(), &seed)
            .with_context(|| format!("writing {}", seed.display()))?;
        let report = boot.run(&base, scratch.path())?;
        fs::remove_file(&seed)?;

        let [manifest, checksum, image] =
            ["manifest", "checksum", "image"].map(|name| scratch.path().join(name));
        say_line!("writing {}", self.target.display());
        disk::convert(&scratch.path().join(emulator::DISK), &image, self.format)?;
        let name = self.target.file_name().unwrap_or_default().display();
        let publish = || {
            fs::write(
                &checksum,
                format!("{}  {name}\n", download::sha256_of(&image)?),
            )?;
            let mut text = self.manifest(&project, index, &base, &files, &report);
            text.extend(containers.iter().flat_map(Containers::lines));
            fs::write(&manifest, text)?;
            fs::File::open(&image)?.sync_all()?;
            process::stop_if_interrupted()?;
            let mut moves = [&manifest, &checksum, &image]
                .into_iter()
                .zip(outputs(self.target));
            anyhow::Ok(moves.try_for_each(|(from, to)| fs::rename(from, to))?)
        };
        publish().with_context(|| format!("writing {}", self.target.display()))
    }

    fn manifest(
        &self,
        cluster: &Cluster,
        index: usize,
        base: &disk::Source,
        files: &Files,
        report: &report::Report,
    ) -> String {
        let engine = engine::of(&cluster.config).facts();
        let head = [
            format!("cozybake {}", env!("CARGO_PKG_VERSION")),
            format!(
                "distro {} {}",
                cluster.machines[index].profile.name, self.options.arch
            ),
            format!("base {}", base.digest),
            format!("kernel {}", report.kernel),
            format!("{} v{}", engine.name, engine.version),
            format!("helm {}", cluster.config.release(Part::Helm).version),
        ];
        let files = files
            .digests()
            .map(|(name, digest)| format!("file {name} sha256:{digest}"));
        let packages = report
            .packages
            .iter()
            .map(|package| format!("package {package}"));
        head.into_iter()
            .chain(files)
            .chain(packages)
            .map(|line| line + "\n")
            .collect()
    }
}

/// Fetched here and not by the guest, so that they are cached and a bad one is found before the
/// boot. Fills in the digests that `artifacts` lack.
fn fetch(
    cluster: &Cluster,
    artifacts: &mut [Artifact],
    architecture: Architecture,
    downloader: &Downloader,
) -> Result<Files> {
    let config = &cluster.config;
    if let Some(Bundle {
        path,
        url,
        lock: Some(lock),
        ..
    }) = &config.bundle
    {
        let mut items = bundle::items(config, lock, architecture)?;
        if let Some(path) = path {
            return Files::open(&cluster.path_of(path), &[items]);
        }
        if let Some(url) = url {
            items
                .iter_mut()
                .for_each(|(name, item)| item.url = Some(format!("{url}/{name}")));
        }
        return bundle::download(cluster, items, downloader);
    }
    let mut items = Items::new();
    for artifact in artifacts
        .iter_mut()
        .filter(|it| it.is_program() && it.architecture == architecture)
    {
        let digest = match &artifact.digest {
            Some(digest) => digest.clone(),
            None => bundle::pin::published_sha256(artifact, downloader)?,
        };
        artifact.digest = Some(digest.clone());
        items.insert(
            artifact.file_name().into(),
            Item {
                digest,
                url: Some(artifact.url.clone()),
            },
        );
    }
    bundle::download(cluster, items, downloader)
}
