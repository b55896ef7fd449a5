//! The section `bundle`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lock::Lock;
use crate::base::values::Url;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bundle {
    /// The folder or tar file that `cozybake bundle` wrote. `iso`, `serve` and `image` then carry
    /// it to the nodes.
    pub path: Option<PathBuf>,
    /// That folder on a web server, for nodes that have it neither in their image nor on their
    /// seed.
    pub url: Option<Url>,
    #[serde(skip)]
    pub lock: Option<Lock>,
}
