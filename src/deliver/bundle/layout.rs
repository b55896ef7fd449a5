//! A bundle's container images, read where they lie: in a folder, or inside a tar file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};

use super::manifest::{self, Descriptor, Manifest, Platforms};
use crate::base::findings::{Findings, bad_input};
use crate::base::values::{Image, Sha256};
use crate::download::sha256_of_stream;

/// In a bundle.
pub const FOLDER: &str = "images";
pub(super) const INDEX: &str = "index.json";
pub(super) const BLOBS: &str = "blobs/sha256";
/// On an entry of the index: the reference that it stands for.
pub(super) const NAME: &str = "io.containerd.image.name";
/// On the index: its [`Platforms`], as JSON.
pub(super) const PLATFORMS: &str = "cozybake.platforms";

pub struct Layout {
    container: Container,
    images: Vec<(Image, Descriptor)>,
    platforms: Platforms,
}

struct Container {
    path: PathBuf,
    /// In a tar file, the offset and size of each file of the layout.
    members: Option<BTreeMap<PathBuf, (u64, u64)>>,
}

impl Container {
    fn open(path: &Path) -> io::Result<Self> {
        let members = if path.metadata()?.is_dir() {
            None
        } else {
            Some(members(path)?)
        };
        let path = path.into();
        Ok(Self { path, members })
    }

    fn file(&self, name: &str) -> io::Result<Take<File>> {
        let Some(members) = &self.members else {
            let file = File::open(self.path.join(FOLDER).join(name))?;
            let size = file.metadata()?.len();
            return Ok(file.take(size));
        };
        let (offset, size) = members
            .get(Path::new(name))
            .ok_or(io::ErrorKind::NotFound)?;
        let mut file = File::open(&self.path)?;
        // A tar file that was cut short.
        let left = file.metadata()?.len().saturating_sub(*offset);
        file.seek(SeekFrom::Start(*offset))?;
        Ok(file.take(left.min(*size)))
    }
}

/// A bundle that was packed by hand may have a folder around it.
fn members(path: &Path) -> io::Result<BTreeMap<PathBuf, (u64, u64)>> {
    let mut members = BTreeMap::new();
    for entry in tar::Archive::new(File::open(path)?).entries_with_seek()? {
        let entry = entry?;
        let path = entry.path()?;
        let layout = path.ancestors().find(|folder| folder.ends_with(FOLDER));
        if let Some(name) = layout.and_then(|layout| path.strip_prefix(layout).ok()) {
            members.insert(name.into(), (entry.raw_file_position(), entry.size()));
        }
    }
    Ok(members)
}

impl Layout {
    /// `bundle` is the folder or the tar file that holds the layout.
    pub fn open(bundle: &Path) -> Result<Self> {
        let refuse = |problem: String| {
            let path = bundle.display();
            bad_input(
                format!("the bundle {path} {problem}"),
                format!("run `cozybake bundle --images -o {path}` to its end"),
            )
        };
        let container =
            Container::open(bundle).map_err(|error| refuse(format!("cannot be read: {error}")))?;
        let mut bytes = Vec::new();
        container
            .file(INDEX)
            .and_then(|file| file.take(manifest::MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|_| refuse("has no container images".into()))?;
        let damaged = || refuse(format!("has a damaged {FOLDER}/{INDEX}"));
        let index = Manifest::parse(&bytes).map_err(|_| damaged())?;
        let platforms = index.annotations.get(PLATFORMS);
        let platforms = platforms.and_then(|text| serde_json::from_str(text).ok());
        let mut images = Vec::new();
        for entry in index.manifests {
            if let Some(name) = entry.annotations.get(NAME) {
                images.push((Image::with_registry(name).map_err(Findings::from)?, entry));
            }
        }
        Ok(Self {
            container,
            images,
            platforms: platforms.ok_or_else(damaged)?,
        })
    }

    /// Each reference, with its manifest or its index.
    pub fn images(&self) -> &[(Image, Descriptor)] {
        &self.images
    }

    /// Whether the layers of an index's entry were pulled. Of the others there is only the manifest.
    pub fn has(&self, entry: &Descriptor) -> bool {
        self.platforms.holds(entry)
    }

    pub fn manifest(&self, descriptor: &Descriptor) -> Result<Manifest> {
        Manifest::parse(&self.manifest_bytes(descriptor)?)
    }

    /// Verified.
    pub fn manifest_bytes(&self, descriptor: &Descriptor) -> Result<Vec<u8>> {
        let (file, mut bytes) = (self.blob(descriptor)?, Vec::new());
        file.take(manifest::MAX_BYTES).read_to_end(&mut bytes)?;
        if Sha256::of(&bytes) != descriptor.digest {
            return Err(self.damage(descriptor, "has the wrong checksum"));
        }
        Ok(bytes)
    }

    /// Of the right size, and not yet held against its digest.
    pub fn blob(&self, descriptor: &Descriptor) -> Result<Take<File>> {
        let name = format!("{BLOBS}/{}", descriptor.digest);
        match self.container.file(&name) {
            Ok(file) if file.limit() == descriptor.size => Ok(file),
            Ok(_) => Err(self.damage(descriptor, "has the wrong size")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(self.damage(descriptor, "is missing"))
            }
            Err(error) => Err(error).context(format!("reading {FOLDER}/{name}")),
        }
    }

    pub fn verify(&self, descriptor: &Descriptor) -> Result<()> {
        if sha256_of_stream(self.blob(descriptor)?)? != descriptor.digest {
            return Err(self.damage(descriptor, "has the wrong checksum"));
        }
        Ok(())
    }

    fn damage(&self, descriptor: &Descriptor, problem: &str) -> Error {
        let (path, digest) = (self.container.path.display(), &descriptor.digest);
        anyhow!(
            "the bundle {path} is damaged: {FOLDER}/{BLOBS}/{digest} {problem}\n  \
             hint: copy it again, or mend it with `cozybake bundle --images -o {path}`"
        )
    }
}
