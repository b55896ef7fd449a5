//! The one way through the program, which every command takes: load a [`Project`], then ask for
//! [`node_files`].

mod node_files;
pub mod seed_files;

use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::base::findings::Findings;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, SecretsFor};
use crate::features::{self, Inputs};

pub use node_files::{NodeFiles, Route, check_size, node_files, placeholder_url};

/// A cluster that has passed every check, with the contents of the files that it names.
pub struct Project {
    pub cluster: Cluster,
    pub inputs: Inputs,
    pub warnings: Findings,
}

impl Deref for Project {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Project {
    /// Without the lock only in order to write a new one.
    pub fn read(
        file: &Path,
        uses_lock: bool,
        secrets: SecretsFor,
        own_profiles: &[PathBuf],
    ) -> Result<Self, Findings> {
        let (cluster, findings) = Cluster::read(file, uses_lock, secrets, own_profiles)?;
        Self::load(cluster, findings)
    }

    /// From text that is in no file, and so has no secrets.
    pub fn parse(text: &str, own_profiles: &[PathBuf]) -> Result<Self, Findings> {
        let (cluster, findings) = Cluster::parse(text, own_profiles)?;
        Self::load(cluster, findings)
    }

    pub fn load(cluster: Cluster, findings: Findings) -> Result<Self, Findings> {
        let mut report = Report::new(&cluster.document);
        report.findings = findings;
        let inputs = Inputs::read(&cluster, &mut report);
        features::check(&cluster, &mut report);
        let warnings = report.findings.into_result()?;
        Ok(Self {
            cluster,
            inputs,
            warnings,
        })
    }
}
