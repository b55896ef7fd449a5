//! The section `join`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::values::Endpoint;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// Where its agents join, such as `https://10.0.0.10:6443`. RKE2's port is 9345.
    pub server: Endpoint,
}
