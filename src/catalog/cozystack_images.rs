//! The container images of each release of Cozystack. `scripts/read-cozystack-images` writes the
//! data.

use std::collections::BTreeMap;

use rust_embed::RustEmbed;
use semver::Version;
use serde::Deserialize;

use crate::base::assets;
use crate::base::values::Image;
use crate::base::yaml::Document;

#[derive(RustEmbed)]
#[folder = "cozystack/images"]
struct Files;

#[derive(Deserialize)]
pub struct CozystackImages {
    pub version: String,
    /// What the chart runs, Flux, and the artifact that holds every package.
    pub installer: Vec<Image>,
    /// By name, without `cozystack.` in front.
    pub packages: BTreeMap<String, Vec<Image>>,
    /// The repositories of those whose tag is the cluster's version of Kubernetes, by package.
    pub of_kubernetes: BTreeMap<String, Vec<Image>>,
    /// By `ID-VERSION` of os-release, and under `other` for the rest.
    drbd_loaders: BTreeMap<String, Image>,
}

impl CozystackImages {
    /// Those of the version, or else of the nearest earlier one. Versions before 1.2 have none.
    pub fn nearest(version: &Version) -> Option<Self> {
        let found = Files::iter()
            .filter_map(|file| file.strip_suffix(".yaml")?.parse::<Version>().ok())
            .filter(|each| *each <= Version::new(version.major, version.minor, version.patch))
            .max()?;
        let text = assets::text::<Files>(&format!("{found}.yaml"))?;
        let images = Document::parse(None, &text).and_then(|document| document.decode());
        Some(images.expect("the lists are tested"))
    }

    pub fn drbd_loader(&self, os_id: &str, os_version: &str) -> &Image {
        let own = self.drbd_loaders.get(&format!("{os_id}-{os_version}"));
        own.unwrap_or(&self.drbd_loaders["other"])
    }
}
