//! The list `manifests`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::values::{Sha256, Url};

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected the path of a file, or an HTTP `url` with its `sha256`"
)]
pub enum Manifest {
    File(PathBuf),
    Download { url: Url, sha256: Sha256 },
}
