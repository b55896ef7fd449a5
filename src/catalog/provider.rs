//! Where machines run: how much user-data each place takes, counted as it counts.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    #[default]
    Generic,
    Aws,
    Oci,
    Gcp,
    Azure,
    Hetzner,
    Digitalocean,
    Openstack,
    Proxmox,
    Vmware,
    Kubevirt,
    Metal,
}

/// What a node's main file may be.
#[derive(Clone, Copy)]
pub struct Limit {
    pub provider: Provider,
    /// Of the file as we write it.
    pub bytes: usize,
    pub takes_gzip: bool,
    /// The provider's rule, in its own terms.
    pub rule: &'static str,
}

/// OCI counts key names and the launch's SSH keys too. This leaves room for one 4,096-bit RSA key
/// that we do not know of.
const OCI_OTHER_METADATA: usize = 1024;

impl Provider {
    pub fn limit(self, ssh_key_bytes: usize) -> Limit {
        let before_base64 = |encoded: usize| encoded / 4 * 3;
        let oci = before_base64(32_000_usize.saturating_sub(OCI_OTHER_METADATA + ssh_key_bytes));
        let (bytes, takes_gzip, rule) = match self {
            Self::Generic => (oci.min(16_384), true, "16,384 bytes, to fit AWS and OCI"),
            Self::Aws => (16_384, true, "16,384 bytes before base64"),
            Self::Oci => (
                oci,
                true,
                "32,000 bytes of metadata after base64, SSH keys included",
            ),
            Self::Gcp => (262_144, false, "262,144 bytes of text"),
            // Azure takes gzip, but `az` reads the file as text.
            Self::Azure => (65_535, false, "65,535 bytes before base64"),
            Self::Hetzner => (32_768, false, "32,768 bytes of text"),
            Self::Digitalocean => (65_536, false, "65,536 bytes of text"),
            Self::Openstack => (before_base64(65_535), true, "65,535 bytes after base64"),
            Self::Proxmox => (1 << 20, false, "1 MiB in a snippet"),
            Self::Kubevirt => (1 << 20, false, "1 MiB in a Secret"),
            Self::Vmware | Self::Metal => (usize::MAX, false, "no limit"),
        };
        Limit {
            provider: self,
            bytes,
            takes_gzip,
            rule,
        }
    }

    /// Whether the cloud's own network hands out addresses and routes them, and a machine gets only
    /// user-data.
    pub fn is_public_cloud(self) -> bool {
        use Provider::{Aws, Azure, Digitalocean, Gcp, Hetzner, Oci};
        matches!(self, Aws | Oci | Gcp | Azure | Hetzner | Digitalocean)
    }

    /// Whether the cloud keeps this address of the subnet for itself.
    pub fn keeps(self, ip: Ipv4Addr, subnet: Ipv4Net) -> bool {
        let (at_start, at_end) = match self {
            Self::Aws | Self::Azure => (4, 1),
            Self::Gcp => (2, 2),
            Self::Oci | Self::Hetzner | Self::Digitalocean | Self::Openstack => (2, 1),
            _ => return false,
        };
        subnet.prefix_len() <= 30
            && (ip.to_bits() - subnet.network().to_bits() < at_start
                || subnet.broadcast().to_bits() - ip.to_bits() < at_end)
    }

    /// The shortest prefix that a subnet can have, where that is known.
    pub fn widest_subnet(self) -> Option<u8> {
        match self {
            Self::Aws | Self::Oci => Some(16),
            Self::Azure | Self::Gcp => Some(8),
            _ => None,
        }
    }

    /// Whether its Terraform module can keep the payloads.
    pub fn supports_bucket(self) -> bool {
        matches!(self, Self::Aws | Self::Oci)
    }

    /// Whether `cozybake terraform` writes a module for it.
    pub fn has_module(self) -> bool {
        matches!(self, Self::Aws | Self::Oci | Self::Openstack)
    }

    /// Where this provider serves instance data on port 80.
    pub fn metadata_addresses(self) -> &'static [&'static str] {
        match self {
            Self::Azure => &["169.254.169.254", "168.63.129.16"],
            _ => &["169.254.169.254"],
        }
    }
}
