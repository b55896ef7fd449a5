//! Kubernetes objects, left where the first server applies them.

use anyhow::Result;
use serde_json::Value;

use super::draft::Draft;
use crate::engine::objects::to_text;
use crate::plan::File;

pub(super) use super::platform::cozystack::FOLDER;
pub(super) use crate::engine::objects::from_template;

pub(super) fn add(draft: &mut Draft, name: &str, objects: &[Value]) -> Result<()> {
    add_file(draft, &format!("{name}.yaml"), objects)
}

/// For an object that is Cozystack's to create.
pub(super) fn add_patch(draft: &mut Draft, name: &str, patch: &[Value]) -> Result<()> {
    if !draft.scripts.contains(&"patch") {
        draft.scripts.push("patch");
    }
    add_file(draft, &format!("{name}.patch"), patch)
}

/// The name's ending chooses how the node program applies the file.
pub(super) fn add_file(draft: &mut Draft, name: &str, objects: &[Value]) -> Result<()> {
    let file = File::private(to_text(objects));
    Ok(draft.plan.add_file(format!("{FOLDER}/{name}"), file)?)
}
