//! From registries into a layout: first every manifest, so that a wrong list fails early, and then
//! each blob once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use indicatif::HumanBytes;
use oci_client::annotations::ORG_OPENCONTAINERS_IMAGE_REF_NAME;
use oci_client::manifest::{OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use serde_json::{Value, json};

use super::manifest::{Descriptor, Manifest, Platforms};
use super::{Sources, Store, gaps, layout};
use crate::base::values::{Image, Sha256};
use crate::config::lock::PinnedImages;
use crate::download::http::Absent;
use crate::download::progress::Total;
use crate::download::{Digest, Retries, Transfer, workers};

struct Pull<'a> {
    sources: &'a Sources<'a>,
    store: &'a Store,
    platforms: &'a Platforms,
}

/// What one reference comes to.
#[derive(Default)]
struct Found {
    /// For the layout's index.
    entries: Vec<Descriptor>,
    blobs: Vec<Descriptor>,
    /// The size of the other platforms' layers, if its index has any.
    left_out: Option<u64>,
}

/// `pins` has the digest of each image that has none of its own.
pub fn run(
    sources: &Sources,
    images: &BTreeSet<Image>,
    pins: &PinnedImages,
    platforms: &Platforms,
    store: &mut Store,
) -> Result<()> {
    let images = Vec::from_iter(images);
    let pull = Pull {
        sources,
        store,
        platforms,
    };
    let found = gaps::for_each_image(&images, |image| {
        let pinned = || &pins[&image.to_string()];
        pull.image(image, image.digest.as_ref().unwrap_or_else(pinned))
    })?;
    say_what_is_left_out(&found);

    let mut blobs = BTreeMap::new();
    for (image, found) in images.iter().zip(&found) {
        for blob in &found.blobs {
            blobs.entry(&blob.digest).or_insert((*image, blob));
        }
    }
    // The largest first, so that none of them is left running alone at the end.
    let mut blobs: Vec<_> = blobs.into_values().collect();
    blobs.sort_by_key(|(_, blob)| Reverse(blob.size));
    let bytes = blobs
        .iter()
        .map(|(_, blob)| blob.size)
        .fold(0, u64::saturating_add);
    let total = Total::new(&format!("pulling {} images", images.len()), bytes);
    workers::map(&blobs, |(image, blob)| {
        pull.blob(image, blob, &total)
            .with_context(|| format!("pulling {image}"))
    })?;

    let entries: Vec<_> = found.into_iter().flat_map(|found| found.entries).collect();
    store.finish(&entries, platforms)
}

/// Said before the long part, and while there is still a way out to the registries.
fn say_what_is_left_out(found: &[Found]) {
    let sizes: Vec<_> = found.iter().filter_map(|found| found.left_out).collect();
    if !sizes.is_empty() {
        say_line!(
            "warning: Harbor and some other registries take an index only with all its platforms, and the digests of {} images name such an index\n  \
             hint: for such a registry add `--whole-indexes`, which pulls up to {} more",
            sizes.len(),
            HumanBytes(sizes.into_iter().fold(0, u64::saturating_add)),
        );
    }
}

impl Pull<'_> {
    fn image(&self, image: &Image, digest: &Sha256) -> Result<Found> {
        let mut bytes = self.manifest(image, digest)?;
        let mut manifest = Manifest::parse(&bytes)?;
        if manifest.is_index() {
            self.require_platforms(image, &manifest)?;
            if image.digest.is_none()
                && !manifest.manifests.iter().all(|it| self.platforms.runs(it))
            {
                bytes = self.trimmed(&bytes, &manifest)?;
                manifest = Manifest::parse(&bytes)?;
            }
        }
        let mut found = Found::default();
        self.descend(image, &manifest, &mut found)?;
        let root = Descriptor::of(manifest.media_type(), &bytes);
        found.entries = self.entries(image, root, &manifest)?;
        Ok(found)
    }

    fn manifest(&self, image: &Image, digest: &Sha256) -> Result<Vec<u8>> {
        if let Some(bytes) = self.store.read(digest) {
            return Ok(bytes);
        }
        let registry = self.sources.registry(&image.registry)?;
        let bytes = registry.manifest(&image.repository, &format!("sha256:{digest}"))?;
        self.store.add(&bytes)?;
        Ok(bytes)
    }

    fn require_platforms(&self, image: &Image, index: &Manifest) -> Result<()> {
        let wanted = &self.platforms.architectures;
        let lacking: Vec<_> = wanted
            .iter()
            .filter(|each| !index.manifests.iter().any(|entry| entry.runs_on(**each)))
            .map(ToString::to_string)
            .collect();
        let problem = format!("is not built for {}", lacking.join(" or "));
        if lacking.len() == wanted.len() {
            bail!(Absent(format!("it {problem}")));
        }
        if !lacking.is_empty() {
            say_line!("warning: {image} {problem}");
        }
        Ok(())
    }

    /// A tag can stand for an index of the wanted platforms alone, which every registry takes.
    fn trimmed(&self, bytes: &[u8], index: &Manifest) -> Result<Vec<u8>> {
        let mut whole: Value = serde_json::from_slice(bytes)?;
        let entries = index.manifests.iter().enumerate();
        let wanted = entries.filter(|(_, entry)| self.platforms.runs(entry));
        whole["manifests"] = wanted
            .map(|(at, _)| whole["manifests"][at].clone())
            .collect();
        let trimmed = whole.to_string().into_bytes();
        self.store.add(&trimmed)?;
        Ok(trimmed)
    }

    fn descend(&self, image: &Image, manifest: &Manifest, found: &mut Found) -> Result<()> {
        found.blobs.extend(manifest.blobs().cloned());
        for entry in &manifest.manifests {
            let bytes = self.manifest(image, &entry.digest);
            if self.platforms.holds(entry) {
                self.descend(image, &Manifest::parse(&bytes?)?, found)?;
                continue;
            }
            // Pushing needs this manifest, but a mirror may have dropped it.
            let other = match bytes {
                Err(error) if error.is::<Absent>() => Manifest::default(),
                bytes => Manifest::parse(&bytes?)?,
            };
            let sizes = other.blobs().map(|blob| blob.size).chain(found.left_out);
            found.left_out = Some(sizes.fold(0, u64::saturating_add));
        }
        Ok(())
    }

    /// skopeo finds by name only what has an OCI media type, so Docker's get an OCI index around
    /// them. It comes first, as containerd takes the last entry of a name.
    fn entries(
        &self,
        image: &Image,
        mut root: Descriptor,
        manifest: &Manifest,
    ) -> Result<Vec<Descriptor>> {
        let name = |key: &str| (key.to_owned(), image.to_string());
        let mut entries = Vec::new();
        if [OCI_IMAGE_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE].contains(&&*root.media_type) {
            root.annotations
                .extend([name(ORG_OPENCONTAINERS_IMAGE_REF_NAME)]);
        } else {
            let mut inside = Vec::from_iter(
                manifest
                    .manifests
                    .iter()
                    .filter(|it| self.platforms.runs(it)),
            );
            if !manifest.is_index() {
                inside.push(&root);
            }
            let index = json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": inside});
            let bytes = index.to_string().into_bytes();
            self.store.add(&bytes)?;
            let mut around = Descriptor::of(OCI_IMAGE_INDEX_MEDIA_TYPE, &bytes);
            around
                .annotations
                .extend([name(ORG_OPENCONTAINERS_IMAGE_REF_NAME)]);
            entries.push(around);
        }
        root.annotations.extend([name(layout::NAME)]);
        entries.push(root);
        Ok(entries)
    }

    fn blob(&self, image: &Image, blob: &Descriptor, total: &Total) -> Result<()> {
        let (digest, whole) = (
            Digest::from(blob.digest.clone()),
            self.store.claim(&blob.digest),
        );
        let mut share = total.share();
        if !digest.is_of(&whole) {
            let registry = self.sources.registry(&image.registry)?;
            let transfer = Transfer {
                digest: &digest,
                whole: &whole,
                partial: &self.store.partial(&blob.digest),
                retries: Retries::default(),
            };
            transfer.run(
                |from| registry.rest(&image.repository, &blob.digest, Some(blob.size), from),
                |position, _| share.reach(position),
            )?;
        }
        share.reach(blob.size);
        Ok(())
    }
}
