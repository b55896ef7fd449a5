//! The section `bundle`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lock::Lock;
use super::registries::{Registry, by_host};
use crate::base::values::{Image, Url};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bundle {
    /// The folder or tar file that `cozybake bundle` wrote. `iso`, `serve` and `image` then carry
    /// it to the nodes.
    pub path: Option<PathBuf>,
    /// That folder on a web server, for nodes that have it neither in their image nor on their
    /// seed.
    pub url: Option<Url>,
    /// More container images for `bundle --images`.
    pub images: Vec<Image>,
    /// Text files with more of them, one on a line.
    pub image_lists: Vec<PathBuf>,
    /// Images of the built-in list to leave out, by their full names. A `*` stands for any text.
    pub exclude_images: Vec<String>,
    /// For a registry, the mirror that `pin` and `bundle` ask in its place. Nodes never do.
    #[serde(deserialize_with = "by_host")]
    pub sources: BTreeMap<Registry, Url>,
    #[serde(skip)]
    pub lock: Option<Lock>,
}
