//! Images that cannot be had. A list may name several, so they are reported together.

use anyhow::{Result, bail};

use crate::base::values::Image;
use crate::download::http::Absent;
use crate::download::registry::Denied;
use crate::download::workers;

pub const LOG_IN: &str =
    "check the name, or give the host's login under `registries.auth` or with `docker login`";

/// Any other failure, such as a registry that is down, ends the work at once.
pub fn for_each_image<Done: Send + Sync>(
    images: &[&Image],
    work: impl Fn(&Image) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let outcomes = workers::map(images, |image| match work(image) {
        Err(error) if !error.is::<Absent>() && !error.is::<Denied>() => {
            Err(error.context(format!("reading {image}")))
        }
        outcome => Ok(outcome),
    })?;
    let (mut done, mut gaps) = (Vec::new(), String::new());
    for (image, outcome) in images.iter().zip(outcomes) {
        match outcome {
            Ok(result) => done.push(result),
            Err(error) => gaps += &format!("\n  {image}: {error}"),
        }
    }
    if !gaps.is_empty() {
        bail!(
            "these images cannot be had:{gaps}\n  hint: {LOG_IN}; `bundle.exclude_images` leaves out one of the built-in list"
        );
    }
    Ok(done)
}
