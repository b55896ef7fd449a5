//! Bakes first-boot files. Each module uses only those above it in this list: see
//! docs/architecture.md.

#![deny(clippy::print_stderr, clippy::print_stdout)]

#[macro_use]
mod base;

mod catalog;

mod config;

mod network;

mod cluster;

mod plan;

mod engine;

mod features;

mod render;

mod pipeline;

mod download;

mod deliver;

mod tools;

mod cli;

pub use cli::main;

/// What the tests of the binary use to read its output. All else is private, so that the compiler
/// finds dead code.
#[doc(hidden)]
pub mod for_tests {
    pub use crate::base::gzip::gzip;
    pub use crate::base::output::write_with;
    pub use crate::base::values::Sha256;
    pub use crate::base::yaml::Document;
    pub use crate::deliver::media::{Filesystem, Volume};
    pub use crate::download::Downloader;
    pub use crate::download::http::Http;

    pub mod inspect {
        pub use crate::deliver::read_back::{Contents, Entry, open, read};
        pub use crate::tools::mask::masked;
    }

    pub mod profile {
        pub use crate::catalog::profile::{Format, Profile, built_in_names};
    }
}
