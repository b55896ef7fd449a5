//! The section `storage`.

use std::num::NonZeroU8;

use schemars::JsonSchema;
use serde::Deserialize;

use super::host::UrlOrNone;
use crate::base::values::{HostName, MachinePath};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    /// What `data_disks` become. Default: `zfs` if the cluster's `host.zfs` is true, else `lvm`, a
    /// thin pool.
    pub backend: Option<Backend>,
    /// Copies that the class `replicated` keeps. Default: the servers that have `data_disks` and
    /// DRBD, at most 3.
    pub replicas: Option<NonZeroU8>,
    /// Where the DRBD loader asks for a patch that it cannot make itself: the URL of your own copy
    /// of LINBIT's service, or `none`. Default: https://spaas.drbd.io.
    pub drbd_patches: Option<UrlOrNone>,
    /// An existing NFS server, as the class `nfs`.
    pub nfs: Option<Nfs>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Lvm,
    Zfs,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nfs {
    /// Its name or address.
    pub server: HostName,
    /// The exported folder. Each volume is a folder in it.
    pub share: MachinePath,
    /// Default: `nfsvers=4.1`.
    #[serde(default)]
    pub mount_options: Vec<String>,
}
