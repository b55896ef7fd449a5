//! What firmware fetches first. UEFI gets Debian's signed shim and GRUB, as DHCP does not say
//! whether Secure Boot is on.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::System;
use super::cache::Cached;
use crate::base::architecture::Architecture;

impl System {
    /// A folder in the cache, which outlasts this process, with `shim.efi` and `undionly.kpxe`.
    pub fn tftp_folder(&self, url: &str, grub_config: &str) -> Result<PathBuf> {
        // shim asks for GRUB by this name.
        let loaders: &[_] = match self.architecture {
            Architecture::Amd64 => &[
                ("shim.efi", "shim.efi"),
                ("grub-network.efi", "grubx64.efi"),
                ("undionly.kpxe", "undionly.kpxe"),
            ],
            Architecture::Arm64 => &[
                ("shim.efi", "shim.efi"),
                ("grub-network.efi", "grubaa64.efi"),
            ],
        };
        let version = fs::read_to_string(self.file("SHA256SUMS"))? + grub_config;
        let subject = format!("{url} {}", self.architecture);
        let cached = Cached::get("tftp", &subject, &version, |folder| {
            for (ours, name) in loaders {
                publish(&folder.join(name), &fs::read(self.file(ours))?)?;
            }
            fs::create_dir(folder.join("grub"))?;
            publish(&folder.join("grub/grub.cfg"), grub_config.as_bytes())
        })?;
        Ok(cached.folder)
    }
}

/// As root, dnsmasq serves only what everybody may read.
fn publish(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes)?;
    Ok(fs::set_permissions(path, Permissions::from_mode(0o644))?)
}
