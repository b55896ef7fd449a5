//! The container images that an engine runs itself. Each release has others, so only that can name
//! them all.

use super::artifacts::Artifact;
use crate::base::values::Image;

pub struct EngineImages {
    /// Those that follow from the cluster file.
    pub certain: Vec<Image>,
    pub list: ImageList,
}

/// One reference on a line.
pub enum ImageList {
    /// Beside the release's archive of those images.
    Published {
        url: String,
        /// Words in the names of those that are turned off.
        unused: &'static [&'static str],
    },
    /// By a program of the release.
    Printed {
        program: Box<Artifact>,
        /// The path of a file with `settings` follows them.
        arguments: &'static [&'static str],
        settings: String,
        /// The last part of a name that it always prints, and that is not certain.
        always: &'static str,
    },
}
