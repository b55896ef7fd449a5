//! Cozystack's packages and what they depend on. `scripts/read-cozystack` writes the data, a file
//! for each run of releases that agree, named after the first.

use std::collections::BTreeMap;

use rust_embed::RustEmbed;
use semver::Version;
use serde::Deserialize;

use crate::base::assets;
use crate::base::yaml::Document;

#[derive(RustEmbed)]
#[folder = "cozystack"]
struct Files;

#[derive(Deserialize)]
pub struct Graph {
    last_version: String,
    /// By name, without `cozystack.` in front.
    pub packages: BTreeMap<String, Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Package {
    /// It is installed only if all of these are on.
    pub when: Vec<Switch>,
    /// For an optional package, the name to enable.
    pub enabled_by: Option<String>,
    pub needs: Vec<String>,
    pub needs_with_oidc: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Switch {
    Iaas,
    Paas,
    Naas,
    Oidc,
    ProxyProtocol,
}

impl Graph {
    /// That of the version, or else of the nearest earlier one. Versions before 1.2 have none.
    pub fn nearest(version: &Version) -> Option<Self> {
        let first = Files::iter()
            .filter_map(|file| file.strip_suffix(".yaml")?.parse::<Version>().ok())
            .filter(|first| *first <= Version::new(version.major, version.minor, version.patch))
            .max()?;
        let text = assets::text::<Files>(&format!("{first}.yaml"))?;
        let graph = Document::parse(None, &text).and_then(|document| document.decode());
        Some(graph.expect("the graphs are tested"))
    }

    pub fn last_version(&self) -> Version {
        self.last_version.parse().expect("the graphs are tested")
    }
}
