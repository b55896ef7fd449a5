//! Manifests and indexes, as far as copying them takes. Their bytes are never written again from
//! these types, as that would change their digests.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use oci_client::manifest::{OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::base::architecture::Architecture;
use crate::base::values::Sha256;

/// What registries must take, by the distribution specification.
pub const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    #[serde(serialize_with = "with_algorithm")]
    pub digest: Sha256,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub platform: Value,
    #[serde(
        default,
        deserialize_with = "or_empty",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub annotations: BTreeMap<String, String>,
    /// Of a layer that registries do not hold, as some of Windows.
    #[serde(default, deserialize_with = "or_empty", skip_serializing)]
    urls: Vec<String>,
}

fn with_algorithm<S: Serializer>(digest: &Sha256, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&format!("sha256:{digest}"))
}

/// Go writes an empty list as `null`.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

impl Descriptor {
    pub fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self {
            media_type: media_type.into(),
            digest: Sha256::of(bytes),
            size: bytes.len() as u64,
            platform: Value::Null,
            annotations: BTreeMap::new(),
            urls: Vec::new(),
        }
    }

    /// Of an index's entry. One that names no platform runs on any.
    pub fn runs_on(&self, architecture: Architecture) -> bool {
        self.platform.is_null()
            || self.platform["os"] == "linux"
                && self.platform["architecture"] == architecture.to_string()
    }

    /// BuildKit's record of how an image was made, which is small.
    fn is_attestation(&self) -> bool {
        self.platform["os"] == "unknown"
    }
}

/// An image's manifest, which has `config` and `layers`, or an index, which has `manifests`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    schema_version: u32,
    media_type: Option<String>,
    pub config: Option<Descriptor>,
    #[serde(deserialize_with = "or_empty")]
    pub layers: Vec<Descriptor>,
    #[serde(deserialize_with = "or_empty")]
    pub manifests: Vec<Descriptor>,
    #[serde(deserialize_with = "or_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(
            bytes.len() as u64 <= MAX_BYTES,
            "the manifest is over 4 MiB"
        );
        let manifest: Self = serde_json::from_slice(bytes).context("this is not a manifest")?;
        ensure!(
            manifest.schema_version == 2,
            "the manifest is not of schema 2, which containerd needs"
        );
        Ok(manifest)
    }

    pub fn is_index(&self) -> bool {
        self.config.is_none()
    }

    /// Helm and older builders leave it out.
    pub fn media_type(&self) -> &str {
        match &self.media_type {
            Some(own) => own,
            None if self.is_index() => OCI_IMAGE_INDEX_MEDIA_TYPE,
            None => OCI_IMAGE_MEDIA_TYPE,
        }
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        let all = self.config.iter().chain(&self.layers);
        all.filter(|blob| blob.urls.is_empty())
    }
}

/// Which entries of an index a bundle holds the layers of.
#[derive(Clone, Deserialize, Serialize)]
pub struct Platforms {
    pub architectures: Vec<Architecture>,
    /// Whether an index that is named by its digest comes with all of them.
    pub has_whole_indexes: bool,
}

impl Platforms {
    pub fn runs(&self, entry: &Descriptor) -> bool {
        self.architectures.iter().any(|each| entry.runs_on(*each))
    }

    /// Of an index that is kept as it is.
    pub fn holds(&self, entry: &Descriptor) -> bool {
        self.has_whole_indexes || self.runs(entry) || entry.is_attestation()
    }
}
