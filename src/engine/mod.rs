//! The program that runs Kubernetes. Features say what they want as [`Kubernetes`], and an
//! [`Engine`] spells it.

pub mod artifacts;
pub mod k3s;
pub mod kubernetes;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::values::Sha256;
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine};
use crate::config::releases::Version;
use crate::config::{Config, Role};
use crate::plan::Plan;
use artifacts::Artifact;
use kubernetes::Kubernetes;

/// For help texts.
pub const EXAMPLE_FILE: &str = k3s::CONFIG;

/// No method has a default: what an engine cannot do must become a finding.
pub trait Engine {
    fn facts(&self) -> Facts;

    /// The systemd unit that runs it.
    fn unit(&self, role: Role) -> &'static str;

    /// Its rows of the table of artifacts.
    fn artifacts(&self, architecture: Architecture) -> Vec<Artifact>;

    /// Checks its own section of the cluster file.
    fn check(&self, cluster: &Cluster, report: &mut Report);

    /// Whether its section leaves nodes tainted until a cloud controller of the user's own runs.
    fn awaits_cloud_controller(&self, cluster: &Cluster) -> bool;

    /// Adds its configuration, its secrets and its unit.
    fn configure(
        &self,
        cluster: &Cluster,
        machine: &Machine,
        wishes: &Kubernetes,
        plan: &mut Plan,
    ) -> Result<()>;
}

/// What the rest of the program must know of an engine.
pub struct Facts {
    /// Also the key of its section in the cluster file.
    pub name: &'static str,
    /// Its first two numbers are those of Kubernetes.
    pub version: Version,
    /// Whether nodes download it from a mirror.
    pub is_mirrored: bool,
    /// The file of `scripts/node/` that supplies the `engine_*` functions.
    pub script: &'static str,
    /// The admin's kubeconfig on a server.
    pub kubeconfig: &'static str,
    /// Where every node reaches the API on its own loopback.
    pub local_api_port: u16,
    /// A label that only servers have, with its value.
    pub server_label: (&'static str, &'static str),
    /// Where nodes find each other's images, if they share them.
    pub image_sharing_port: Option<u16>,
    pub footprint: Footprint,
}

/// Where the user's own files and commands could get in an engine's way.
pub struct Footprint {
    /// What its `engine_*` functions write on the machine, each with what to do instead.
    pub written: &'static [(&'static str, &'static str)],
    /// Words that give away a command that installs it.
    pub installer_marks: &'static [&'static str],
}

pub fn of(config: &Config) -> impl Engine {
    k3s::K3sEngine { config }
}

/// The hash of the CA that a node's file pins, if this is the file that has it.
pub fn pinned_authority(path: &str, bytes: &[u8]) -> Option<Sha256> {
    k3s::pinned_authority(path, bytes)
}

/// Whether an engine writes this file as YAML, with its secrets under keys that give them away.
pub fn is_settings_file(path: &str) -> bool {
    k3s::SETTINGS_FILES.contains(&path)
}
