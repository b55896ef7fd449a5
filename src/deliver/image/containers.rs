//! The bundle's container images, for `registries.baked`.
//!
//! They stay as a registry holds them, and the machine serves them to itself. An import into
//! containerd would not do: the kubelet may discard it, a pod with `imagePullPolicy: Always` asks a
//! registry all the same, and Flux reads no container runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, Read, Write};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use crate::base::architecture::Architecture;
use crate::base::assets::{self, Templates};
use crate::base::findings::bad_input;
use crate::base::values::{Image, Sha256};
use crate::catalog::profile::Profile;
use crate::config::registries::BAKED_ADDRESS;
use crate::deliver::bundle::layout::Layout;
use crate::deliver::bundle::manifest::Descriptor;
use crate::features::images;
use crate::pipeline::Project;
use crate::plan::{self, Content, Plan};

/// Where scripts/node/bake.sh unpacks them.
const FOLDER: &str = "/var/lib/cozybake/images";
const SOCKET: &str = "baked-images.socket";

pub(super) struct Containers {
    layout: Layout,
    blobs: BTreeMap<Sha256, Descriptor>,
    /// Manifests, by `REGISTRY/REPOSITORY:TAG` and by their digests.
    names: BTreeMap<String, Descriptor>,
}

fn key(image: &Image) -> String {
    match &image.digest {
        Some(_) => image.version(),
        None => image.to_string(),
    }
}

impl Containers {
    /// With every blob verified. Nothing, unless the cluster file asks for them.
    pub fn of(project: &Project, architecture: Architecture) -> Result<Option<Self>> {
        let config = &project.config;
        if !config.registries.baked {
            return Ok(None);
        }
        let path = config.bundle.as_ref().and_then(|it| it.path.as_ref());
        let path = project.path_of(path.ok_or_else(|| {
            let message = "the images to bake come from `bundle.path`, which is not set";
            let hint = "name what `cozybake bundle --images` wrote";
            project.document.refuse("registries.baked", message, hint)
        })?);
        let mut containers = Self {
            layout: Layout::open(&path)?,
            blobs: BTreeMap::new(),
            names: BTreeMap::new(),
        };
        let again = format!(
            "run `cozybake bundle --images --arch {architecture} -o {}`",
            path.display()
        );
        for (image, descriptor) in containers.layout.images().to_vec() {
            if !containers.add(&descriptor, architecture)? {
                let message = format!("the bundle has {image}, but not for {architecture}");
                return Err(bad_input(message, again));
            }
            if let Some(tag) = &image.tag {
                // An image that has the tag alone comes first.
                let tagged = containers.names.entry(format!("{}:{tag}", image.name()));
                tagged.or_insert(descriptor.clone());
            }
            containers.names.insert(key(&image), descriptor);
        }
        let mut needed = images::known(project, &project.inputs).into_iter();
        if let Some(image) = needed.find(|image| !containers.names.contains_key(&key(image))) {
            return Err(bad_input(format!("the bundle lacks {image}"), again));
        }
        say_line!("verifying the container images");
        let Self { layout, blobs, .. } = &containers;
        blobs
            .par_iter()
            .try_for_each(|(_, blob)| layout.verify(blob))?;
        Ok(Some(containers))
    }

    /// Whether there is something for the architecture. An index keeps its bytes, and so its digest:
    /// containerd reads only its own entry of it.
    fn add(&mut self, descriptor: &Descriptor, architecture: Architecture) -> Result<bool> {
        let manifest = self.layout.manifest(descriptor)?;
        for blob in manifest.blobs().chain([descriptor]) {
            self.blobs.insert(blob.digest.clone(), blob.clone());
        }
        let digest = format!("sha256:{}", descriptor.digest);
        self.names.insert(digest, descriptor.clone());
        let mut runs = !manifest.is_index();
        for entry in &manifest.manifests {
            if entry.runs_on(architecture) && self.layout.has(entry) {
                runs |= self.add(entry, architecture)?;
            }
        }
        Ok(runs)
    }

    pub fn gib(&self) -> u32 {
        let bytes: u64 = self.blobs.values().map(|blob| blob.size).sum();
        bytes.div_ceil(1 << 30).try_into().unwrap_or(u32::MAX)
    }

    /// For the image's manifest.
    pub fn lines(&self) -> BTreeSet<String> {
        let line = |(image, descriptor): &(Image, Descriptor)| {
            format!("container {image} sha256:{}\n", descriptor.digest)
        };
        self.layout.images().iter().map(line).collect()
    }

    /// What templates/bake/baked-images.sh reads, as a tar file.
    pub fn write(&self, file: &File) -> Result<()> {
        let mut archive = tar::Builder::new(BufWriter::with_capacity(1 << 20, file));
        let mut append = |name: &str, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(1);
            header.set_size(size);
            archive.append_data(&mut header, name, content)
        };
        for (digest, blob) in &self.blobs {
            append(digest, blob.size, &mut self.layout.blob(blob)?)?;
        }
        let mut names = String::new();
        for (name, manifest) in &self.names {
            names += &format!(
                "{name} sha256:{} {}\n",
                manifest.digest, manifest.media_type
            );
        }
        append("names", names.len() as u64, &mut names.as_bytes())?;
        Ok(archive.into_inner()?.flush()?)
    }
}

/// None of these names starts with `cozybake`, as the bake removes its own units by that.
pub(super) fn add_server(plan: &mut Plan, profile: &Profile) -> Result<()> {
    let program = format!("{}/baked-images", profile.bin_dir);
    let script = assets::text::<Templates>("bake/baked-images.sh").expect("it is built in");
    plan.add_file(&program, plan::File::program(Content::new(script)))?;
    let context = json!({"address": BAKED_ADDRESS, "program": program, "folder": FOLDER});
    for unit in [SOCKET, "baked-images@.service"] {
        plan.add_unit(unit, assets::template(&format!("bake/{unit}"), &context)?)?;
    }
    plan.enabled_units.push(SOCKET.into());
    Ok(())
}
