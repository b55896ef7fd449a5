//! From versions to digests, by asking those who publish the files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::sources::Sources;
use super::{chart, gaps};
use crate::base::values::{Image, Sha256};
use crate::config::lock::{Lock, PerArchitecture, Pinned, PinnedImages};
use crate::config::releases::Digests;
use crate::download::http::Absent;
use crate::download::{Digest, Downloader};
use crate::engine::artifacts::{self, Artifact};

/// Without the images.
pub fn resolve(sources: &Sources) -> Result<Lock> {
    let (config, downloader) = (&sources.cluster.config, sources.downloader);
    let table = artifacts::table(config);
    let mut parts = BTreeMap::new();
    for &part in config.engine.parts() {
        let files: Vec<_> = table
            .iter()
            .filter(|artifact| artifact.part == part)
            .collect();
        parts.insert(
            part,
            pin_files(&files, config.given_digests(part), downloader)?,
        );
    }
    Ok(Lock {
        parts,
        chart: chart::pin(sources)?,
        images: None,
    })
}

/// The digest of each image that has only a tag. Tags such as `latest` move all the time, so one
/// that was pinned before keeps its digest.
pub fn images(
    sources: &Sources,
    images: &BTreeSet<Image>,
    before: Option<&PinnedImages>,
) -> Result<PinnedImages> {
    let tagged: Vec<_> = images.iter().filter(|it| it.digest.is_none()).collect();
    let digests = gaps::for_each_image(&tagged, |image| {
        if let Some(digest) = before.and_then(|pins| pins.get(&image.to_string())) {
            return Ok(digest.clone());
        }
        let registry = sources.registry(&image.registry)?;
        registry.digest(&image.repository, &image.version())
    })?;
    let names = tagged.iter().map(ToString::to_string);
    Ok(names.zip(digests).collect())
}

/// What is published of one part, held against what the cluster file or the built-in list declares.
fn pin_files(
    files: &[&Artifact],
    given: Option<&Digests>,
    downloader: &Downloader,
) -> Result<Pinned> {
    // A mirror may hold one architecture only.
    let (mut sha256, mut first_absence) = (PerArchitecture::new(), None);
    for file in files {
        match published_sha256(file, downloader) {
            Ok(digest) => drop(sha256.insert(file.architecture, digest)),
            Err(error) if error.is::<Absent>() => first_absence = first_absence.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    // One digest stands for the one architecture that the cluster has.
    if let Some(Digests::One(only)) = given
        && sha256.values().any(|digest| digest == only)
    {
        sha256.retain(|_, digest| digest == only);
    }
    for file in files {
        if let (Some(declared), Some(found)) = (&file.digest, sha256.get(&file.architecture))
            && declared != found
        {
            let source = if given.is_some() {
                "the cluster file has"
            } else {
                "cozybake knows it as"
            };
            let (name, list) = (file.file_name(), &file.checksums_url);
            bail!("wrong checksum for {name}: {list} lists {found}, but {source} {declared}");
        }
    }
    if sha256.is_empty() {
        sha256.extend(
            files
                .iter()
                .filter_map(|file| Some((file.architecture, file.digest.clone()?))),
        );
    }
    match first_absence {
        // Only a bundle needs the images.
        Some(error) if sha256.is_empty() && files[0].is_program() => Err(error),
        _ => Ok(Pinned {
            version: files[0].version.clone(),
            sha256,
        }),
    }
}

pub fn published_sha256(artifact: &Artifact, downloader: &Downloader) -> Result<Sha256> {
    match downloader.published_digest(&artifact.url, &artifact.checksums_url)? {
        Digest::Sha256(digest) => Ok(digest),
        Digest::Sha512(_) => bail!(
            "{} lists SHA-512, and nodes check SHA-256",
            artifact.checksums_url
        ),
    }
}

/// A version that was pinned before must still be the same files.
pub fn refuse_changes(old: &Lock, new: &Lock) -> Result<()> {
    let before = old.entries();
    for (name, version, digest) in new.entries() {
        if let Some((_, _, was)) = before
            .iter()
            .find(|old| (&old.0, old.1) == (&name, version) && old.2 != digest)
        {
            bail!(
                "the checksum of {name} {version} has changed since it was pinned, from {was} to {digest}; if you trust the change, remove the lock"
            );
        }
    }
    Ok(())
}
