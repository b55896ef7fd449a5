//! The section `registries`.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::Config;
use crate::base::findings::Refusal;
use crate::base::values::{Url, is_word, not_a};

/// Where a node from a baked image serves itself the container images in it.
pub const BAKED_ADDRESS: &str = "127.0.0.1:5055";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Registries {
    /// For each registry, the URLs to try first.
    #[serde(deserialize_with = "by_host")]
    pub mirrors: BTreeMap<Registry, Vec<Url>>,
    /// Logins, by the host of a registry or a mirror.
    #[serde(deserialize_with = "by_host")]
    pub auth: BTreeMap<Registry, Login>,
    /// With false, a registry that has a mirror is never asked itself. Default: true.
    pub fallback: Option<bool>,
    /// Nodes take images from each other, private ones included. Default: false.
    pub embedded: bool,
    /// `cozybake image` bakes the bundle's container images in, and nodes take them from their own
    /// disk first. Every node must then boot from such an image. Default: false.
    pub baked: bool,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// The account's name.
    pub username: String,
    /// Better kept under `registry_passwords` in the secrets file.
    pub password: Option<String>,
    /// Also gives a mirror's login to tenant clusters, whose owners can read it. Default: false.
    #[serde(default)]
    pub tenants: bool,
}

checked!(
    /// `HOST`, `HOST:PORT`, or `*` for every registry.
    Registry(String) = parse_registry
);

fn parse_registry(text: &str) -> Result<String, Refusal> {
    let host = text.to_lowercase();
    if host == "*" || is_word(&host, 260, ".-_:") {
        Ok(host)
    } else {
        Err(not_a(
            "a registry's host",
            text,
            "write it like ghcr.io or registry.example.com:5000",
        ))
    }
}

/// A key as it was typed, and the host that it names.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Spelling(Registry, String);

impl TryFrom<String> for Spelling {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        Ok(Self(text.parse()?, text))
    }
}

/// Hosts ignore letter case, so a plain map would drop one of two that YAML takes for different
/// keys.
pub fn by_host<'de, D: Deserializer<'de>, V: Deserialize<'de> + PartialEq>(
    from: D,
) -> Result<BTreeMap<Registry, V>, D::Error> {
    let mut hosts = BTreeMap::new();
    for (Spelling(host, _), value) in BTreeMap::<Spelling, V>::deserialize(from)? {
        if hosts.get(&host).is_some_and(|earlier| *earlier != value) {
            return Err(de::Error::custom(Refusal::new(
                format!("`{host}` is given twice, in other letter case"),
                "keep one",
            )));
        }
        hosts.insert(host, value);
    }
    Ok(hosts)
}

/// A mirror's host, and the folder under which it keeps the registry's repositories.
pub fn host_and_folder(mirror: &Url) -> (&str, &str) {
    let rest = mirror.split_once("://").map_or("", |(_, rest)| rest);
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    (
        host,
        path.strip_prefix("/v2")
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .unwrap_or(path),
    )
}

impl Config {
    /// Nodes are kept from the vendors' servers and registries, and have no proxy.
    pub fn seems_closed(&self) -> bool {
        let has_no_fallback = self.registries.fallback == Some(false);
        self.bundle.is_some() && has_no_fallback && self.proxy.is_none()
    }
}

impl Registries {
    /// In the order in which they are tried.
    pub fn mirrors_of(&self, registry: &str) -> &[Url] {
        let named = |name: &str| self.mirrors.get(&Registry(name.into()));
        let found = named(registry).filter(|urls| !urls.is_empty());
        found.or(named("*")).map_or(&[], Vec::as_slice)
    }

    /// An `oci://` reference on its registry's first mirror, and whether that speaks plain HTTP.
    pub fn mirrored(&self, reference: &str) -> Option<(String, bool)> {
        let (registry, repository) = reference.strip_prefix("oci://")?.split_once('/')?;
        let mirror = self.mirrors_of(registry).first()?;
        let (host, folder) = host_and_folder(mirror);
        Some((
            format!("oci://{host}{folder}/{repository}"),
            mirror.starts_with("http://"),
        ))
    }
}
