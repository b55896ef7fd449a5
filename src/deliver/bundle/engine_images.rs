//! Asking an engine's release which images it runs.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Sources, pin};
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::values::Image;
use crate::engine;
use crate::engine::artifacts::Artifact;
use crate::engine::images::ImageList;

/// `own` is the user's list, which must stand in where the release cannot be asked.
pub(super) fn list(sources: &Sources, own: &BTreeSet<Image>) -> Result<Vec<Image>> {
    let here = Architecture::ALL
        .into_iter()
        .find(|it| it.machine() == ARCH);
    let engine = engine::of(&sources.cluster.config);
    let images = engine.images(sources.cluster, here.unwrap_or(Architecture::Amd64));
    let (text, unused) = match images.list {
        ImageList::Published { url, unused } => (published(sources, &url), unused),
        ImageList::Printed {
            program,
            arguments,
            settings,
            always,
        } if OS == "linux" && here.is_some() => {
            let text = printed(sources, &program, arguments, &settings)
                .with_context(|| format!("asking {} for its images", program.name))?;
            ensure!(
                text.contains(always),
                "{} did not list {always}",
                program.name
            );
            (text, &[][..])
        }
        ImageList::Printed {
            program,
            arguments,
            always,
            ..
        } => {
            let is_listed = |image: &Image| image.repository.rsplit('/').next() == Some(always);
            if own.iter().any(is_listed) {
                return Ok(Vec::new());
            }
            let (name, version) = (program.name, &program.version);
            let command = arguments[..arguments.len() - 1].join(" ");
            return Err(bad_input(
                format!("only {name} knows its images, and it runs only on Linux"),
                format!("add what `{name} {command}` of {version} prints to `bundle.images`"),
            ));
        }
    };
    let used = text
        .lines()
        .filter(|line| !unused.iter().any(|word| line.contains(word)));
    Ok(used.filter_map(|line| line.parse().ok()).collect())
}

/// Every bundle has the archive of these images, so a list that cannot be read stops nothing.
fn published(sources: &Sources, url: &str) -> String {
    sources.downloader.http.text(url).unwrap_or_else(|error| {
        say_line!(
            "warning: the engine's images are left to the bundle's air-gap archive, as {url} cannot be read: {}",
            error.root_cause()
        );
        String::new()
    })
}

/// The program is verified as on a node.
fn printed(
    sources: &Sources,
    program: &Artifact,
    arguments: &[&str],
    settings: &str,
) -> Result<String> {
    let downloader = sources.downloader;
    let digest = match &program.digest {
        Some(digest) => digest.clone(),
        None => pin::published_sha256(program, downloader)?,
    };
    let cached = downloader.fetch(&program.url, &digest.into())?;
    // Not in /tmp, from which many machines run nothing.
    let folder = tempfile::tempdir_in(downloader.folder())?;
    let [copy, file] = [program.name, "settings.yaml"].map(|name| folder.path().join(name));
    fs::copy(cached, &copy)?;
    fs::set_permissions(&copy, Permissions::from_mode(0o700))?;
    fs::write(&file, settings)?;
    let output = Command::new(copy)
        .args(arguments)
        .arg(file)
        .env_clear()
        .output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "it failed: {}", said.trim());
    Ok(String::from_utf8(output.stdout)?)
}
