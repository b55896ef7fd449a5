//! From a layout into the site's registry, where each source registry gets a folder of its name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};

use super::layout::Layout;
use super::manifest::Descriptor;
use crate::base::values::{Image, Sha256};
use crate::download::http::Absent;
use crate::download::progress::Total;
use crate::download::registry::{Location, Registry, Rejected};
use crate::download::workers;

type Named = (Image, Descriptor);

struct Push<'a> {
    layout: &'a Layout,
    registry: &'a Registry,
}

/// A blob, and the repositories that need it.
struct Needed {
    blob: Descriptor,
    repositories: BTreeSet<String>,
}

/// A repository's name can hold no `:`, and a host's no `_`.
fn folder_of(image: &Image) -> String {
    image.registry.replace(':', "_")
}

fn repository_of(image: &Image) -> String {
    format!("{}/{}", folder_of(image), image.repository)
}

/// The value of `registries.mirrors` that leads nodes to what was pushed.
pub fn mirrors(layout: &Layout, site: &Location) -> BTreeMap<String, [String; 1]> {
    let mirror = |(image, _): &Named| (image.registry.clone(), [site.url_of(&folder_of(image))]);
    layout.images().iter().map(mirror).collect()
}

/// What the registry has already is not sent again.
pub fn run(layout: &Layout, registry: &Registry) -> Result<()> {
    let push = Push { layout, registry };
    let (mut blobs, mut repositories) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for named @ (image, root) in layout.images() {
        let repository = repository_of(image);
        push.find_blobs(&repository, root, &mut blobs)?;
        repositories.entry(repository).or_default().push(named);
    }
    let mut blobs: Vec<_> = blobs.into_values().collect();
    blobs.sort_by_key(|needed| Reverse(needed.blob.size));
    push.blobs(&blobs)?;

    let refused = workers::map(&Vec::from_iter(repositories), |(repository, images)| {
        push.images(repository, images)
    })?;
    let refused = refused.concat();
    if !refused.is_empty() {
        bail!(
            "the registry takes an index only with all its platforms, so these images are not there:\n  {}\n  \
             hint: gather the bundle again with `--whole-indexes`, or let the registry take partial indexes",
            refused.join("\n  ")
        );
    }
    Ok(())
}

/// A pinned image also gets a tag that never moves, as registries clean away what has none. Its own
/// tag goes to an image that has nothing else, if there is one.
fn tags_of(image: &Image, others: &[&Named]) -> Vec<String> {
    let rivals = others
        .iter()
        .map(|(other, _)| other)
        .filter(|other| other.tag == image.tag);
    let owner = rivals.min_by_key(|other| &other.digest);
    let mut tags = Vec::from_iter(
        image
            .digest
            .as_ref()
            .map(|digest| format!("pinned-{digest}")),
    );
    if owner == Some(image) {
        tags.extend(image.tag.clone());
    }
    tags
}

impl Push<'_> {
    fn find_blobs(
        &self,
        repository: &str,
        descriptor: &Descriptor,
        blobs: &mut BTreeMap<Sha256, Needed>,
    ) -> Result<()> {
        let manifest = self.layout.manifest(descriptor)?;
        for blob in manifest.blobs() {
            // A file that is missing or cut short shows before anything is sent.
            self.layout.blob(blob)?;
            let needed = blobs.entry(blob.digest.clone()).or_insert_with(|| Needed {
                blob: blob.clone(),
                repositories: BTreeSet::new(),
            });
            needed.repositories.insert(repository.into());
        }
        for entry in manifest.manifests.iter().filter(|it| self.layout.has(it)) {
            self.find_blobs(repository, entry, blobs)?;
        }
        Ok(())
    }

    /// Each goes to one repository, from which the registry is asked to give it to the others.
    fn blobs(&self, blobs: &[Needed]) -> Result<()> {
        let bytes = blobs.iter().map(|needed| needed.blob.size).sum();
        let total = Total::new(
            &format!("pushing {} images", self.layout.images().len()),
            bytes,
        );
        let (mut firsts, mut others) = (Vec::new(), Vec::new());
        for Needed { blob, repositories } in blobs {
            let first = repositories.first().expect("one needs it");
            firsts.push((first, blob));
            others.extend(
                repositories
                    .iter()
                    .skip(1)
                    .map(|other| (other, blob, first)),
            );
        }
        workers::map(&firsts, |(repository, blob)| {
            let mut share = total.share();
            self.blob(repository, blob, None, |sent| share.reach(sent))?;
            share.reach(blob.size);
            Ok(())
        })?;
        workers::map(&others, |(repository, blob, first)| {
            self.blob(repository, blob, Some(first), |_| {})
        })?;
        Ok(())
    }

    fn blob(
        &self,
        repository: &str,
        blob: &Descriptor,
        holder: Option<&str>,
        show: impl FnMut(u64),
    ) -> Result<()> {
        let (registry, digest) = (self.registry, &blob.digest);
        let send = || {
            if registry.has_blob(repository, digest)? {
                return Ok(());
            }
            if let Some(holder) = holder
                && registry.mount(repository, digest, holder)?
            {
                return Ok(());
            }
            registry.upload(repository, digest, || self.layout.blob(blob), show)
        };
        let sent = send();
        // The registry holds each blob against its digest, so we do only to learn whose fault it is.
        if sent.as_ref().is_err_and(|error| error.is::<Rejected>()) {
            self.layout.verify(blob)?;
        }
        sent.with_context(|| format!("pushing {repository}"))
    }

    /// Those of one repository, in turn, as they may share manifests. Gives the references whose
    /// partial index the registry refused.
    fn images(&self, repository: &str, images: &[&Named]) -> Result<Vec<String>> {
        let mut refused = Vec::new();
        for (image, root) in images {
            let is_taken = self
                .manifest(repository, root, &tags_of(image, images))
                .with_context(|| format!("pushing {image}"))?;
            if !is_taken {
                refused.push(image.to_string());
            }
        }
        Ok(refused)
    }

    /// With all below it. False if the registry wants platforms that the bundle lacks.
    fn manifest(
        &self,
        repository: &str,
        descriptor: &Descriptor,
        versions: &[String],
    ) -> Result<bool> {
        let (bytes, manifest) = (
            self.layout.manifest_bytes(descriptor)?,
            self.layout.manifest(descriptor)?,
        );
        let entries = manifest.manifests.iter();
        let (held, left_out): (Vec<_>, Vec<_>) = entries.partition(|it| self.layout.has(it));
        for entry in held {
            if !self.manifest(repository, entry, &[format!("sha256:{}", entry.digest)])? {
                return Ok(false);
            }
        }
        let put = || -> Result<bool> {
            for version in versions {
                match self
                    .registry
                    .put_manifest(repository, version, manifest.media_type(), &bytes)
                {
                    Err(error)
                        if !left_out.is_empty()
                            && (error.is::<Rejected>() || error.is::<Absent>()) =>
                    {
                        return Ok(false);
                    }
                    outcome => outcome?,
                }
            }
            Ok(true)
        };
        if put()? {
            return Ok(true);
        }
        // Distribution 2 wants every entry of an index to exist, and takes a plain blob for one.
        for entry in left_out.iter().filter(|it| self.layout.blob(it).is_ok()) {
            self.blob(repository, entry, None, |_| {})?;
        }
        put()
    }
}
