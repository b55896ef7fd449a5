//! The section `cozystack`.

use std::num::NonZeroU32;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::releases::{COZYSTACK_DEFAULT_VERSION, Version};
use crate::base::findings::Refusal;
use crate::base::values::{Address, HostName, Name, is_name, is_word, not_a};
use crate::base::yaml::Map;

/// Cozystack works with no other.
pub const CLUSTER_DOMAIN: &str = "cozy.local";
/// The one variant of the platform that brings a network and is not made for Talos.
pub const GENERIC_VARIANT: &str = "isp-full-generic";
const DEFAULT_CHART: &str = "oci://ghcr.io/cozystack/cozystack/cozy-installer";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cozystack {
    /// 1.2.0 or later. Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// The domain under which the dashboard and tenants' services are published.
    pub root_host: Option<HostName>,
    /// Node addresses on which the root ingress listens, in place of a load balancer.
    pub external_ips: Vec<Address>,
    /// Turns on the root tenant's ingress, which the dashboard needs. Default: false.
    pub ingress: bool,
    /// Makes the ingress listen on each server's own address, as if those were in `external_ips`.
    /// Default: false.
    pub ingress_on_servers: bool,
    /// Turns on the root tenant's monitoring, which needs the class `replicated`. Default: false.
    pub monitoring: bool,
    /// Turns on the root tenant's etcd, which tenant clusters need. Default: false.
    pub etcd: bool,
    /// Turns on the root tenant's SeaweedFS, for buckets. It needs `ingress` and two nodes.
    /// Default: false.
    pub object_storage: bool,
    /// Who signs the certificates of published services. Default: `letsencrypt-prod`.
    pub issuer: Option<Issuer>,
    /// Logins through Keycloak, for the dashboard and the API. Default: false.
    pub oidc: bool,
    /// Whether Cozystack reports usage to its makers. Default: true.
    pub telemetry: Option<bool>,
    /// Whole parts of the platform, on or off.
    pub bundles: Bundles,
    /// Optional packages to install.
    pub enable_packages: Vec<PackageName>,
    /// Packages to leave out, with all that depend on them.
    pub disable_packages: Vec<PackageName>,
    /// In place of oci://ghcr.io/cozystack/cozystack/cozy-installer.
    pub chart: Option<Chart>,
    /// Whether the chart's registry speaks HTTP without TLS. Default: false.
    pub plain_http: bool,
    /// Of the installer's Helm release. Default: `cozy-installer`.
    pub release_name: Option<Name>,
    /// Default: `cozy-system`, or `kube-system` before Cozystack 1.4.
    pub release_namespace: Option<Name>,
    /// Default: `generic`. The others need Talos, or a network that exists already.
    pub operator_variant: OperatorVariant,
    /// Default: `isp-full-generic`. The others need Talos, or bring no network.
    pub platform_variant: Option<Name>,
    /// With false, the operator is installed and the Platform Package is left to you. Default:
    /// true.
    pub create_package: Option<bool>,
    /// Seconds for Helm, then for the operator, before the wait is reported as an error. Default:
    /// 300.
    pub operator_timeout: Option<NonZeroU32>,
    /// The same for each later wait. The node keeps trying after either. Default: 1800.
    pub ready_timeout: Option<NonZeroU32>,
    /// More values for the Platform Package. Lists add to ours.
    pub values: Map,
    /// More values for the installer chart.
    pub installer_values: Map,
}

#[derive(Clone, Copy, Default, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OperatorVariant {
    #[default]
    Generic,
    Talos,
    Hosted,
}

checked!(
    /// An `oci://` reference, with or without `@sha256:DIGEST`.
    Chart(String) = parse_chart
);

fn parse_chart(text: &str) -> Result<String, Refusal> {
    let (name, digest) = text.split_once("@sha256:").unwrap_or((text, "0"));
    let is_reference =
        name.starts_with("oci://") && is_word(name, 400, ":/.-_") && is_word(digest, 64, "");
    if is_reference {
        Ok(text.into())
    } else {
        Err(Refusal::new(
            "this is not an OCI reference",
            format!("write it like {DEFAULT_CHART}"),
        ))
    }
}

impl Cozystack {
    pub fn version(&self) -> Version {
        self.version.clone().unwrap_or_else(|| {
            COZYSTACK_DEFAULT_VERSION
                .parse()
                .expect("the default is a version")
        })
    }

    pub fn chart(&self) -> &str {
        self.chart.as_ref().map_or(DEFAULT_CHART, |chart| chart)
    }

    pub fn has_default_chart(&self) -> bool {
        self.chart().split('@').next() == Some(DEFAULT_CHART)
    }

    pub fn platform_variant(&self) -> &str {
        self.platform_variant
            .as_ref()
            .map_or(GENERIC_VARIANT, |name| name)
    }

    pub fn has_telemetry(&self) -> bool {
        self.telemetry.unwrap_or(true)
    }

    pub fn creates_package(&self) -> bool {
        self.create_package.unwrap_or(true)
    }

    /// Before 1.4 the chart makes `cozy-system` itself, so the release cannot live there.
    pub fn namespace(&self) -> &str {
        let default = if self.version().is_before(1, 4) {
            "kube-system"
        } else {
            "cozy-system"
        };
        self.release_namespace.as_ref().map_or(default, |name| name)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bundles {
    /// Virtual machines, tenant clusters and buckets. In Cozystack 1.5 and 1.6, the built-in
    /// backups go with it. Default: true.
    pub iaas: Option<bool>,
    /// Managed databases and queues. Default: true.
    pub paas: Option<bool>,
    /// Managed network services. Default: true.
    pub naas: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Issuer {
    LetsencryptProd,
    LetsencryptStage,
    #[serde(rename(serialize = "selfsigned-cluster-issuer"))]
    Selfsigned,
}

checked!(
    /// A Cozystack package, with or without `cozystack.` in front.
    PackageName(String) = parse_package_name
);

fn parse_package_name(text: &str) -> Result<String, Refusal> {
    match is_name(text, 200, "-.") {
        true if text.contains('.') => Ok(text.to_lowercase()),
        true => Ok(format!("cozystack.{}", text.to_lowercase())),
        false => Err(not_a(
            "a package name",
            text,
            "write it like cozystack.nfs-driver",
        )),
    }
}
