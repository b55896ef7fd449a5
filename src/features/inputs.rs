//! The user's files that features read.

use super::host::{cloud_config, extras, package_sources, user_ignition};
use super::images;
use super::platform::manifests;
use crate::base::values::Image;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::backup::Snapshot;
use crate::plan::File;

/// The contents of the files that a cluster file names, read once.
pub struct Inputs {
    pub(super) ignition: user_ignition::UserConfigs,
    pub(super) cloud_config: cloud_config::Merged,
    pub(super) manifests: Vec<File>,
    pub(super) extras: extras::HostFiles,
    /// What the first server restores. The command line says so, and no file.
    pub restore: Option<Snapshot>,
    pub(super) package_keys: package_sources::Keys,
    pub(super) images: Vec<Image>,
}

impl Inputs {
    pub fn read(cluster: &Cluster, report: &mut Report) -> Self {
        Self {
            ignition: user_ignition::read(cluster, report),
            cloud_config: cloud_config::read(cluster, report),
            manifests: manifests::read(cluster, report),
            extras: extras::read(cluster, report),
            restore: None,
            package_keys: package_sources::read(cluster, report),
            images: images::read(cluster, report),
        }
    }
}
