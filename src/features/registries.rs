//! Container registry mirrors and logins, for the nodes' containerd, for Helm and for tenant clusters.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::json;

use super::Draft;
use crate::checked;
use crate::cluster::Cluster;
use crate::config::values::{is_word, not_a};
use crate::config::{Role, Url};
use crate::findings::Refusal;
use crate::plan::File;
use crate::yaml::{self, Map, Report};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Registries")]
pub struct Settings {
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
        Err(not_a("a registry's host", text, "write it like ghcr.io or registry.example.com:5000"))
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

/// Hosts ignore letter case, so a plain map would drop one of two that YAML takes for different keys.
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
fn host_and_folder(mirror: &Url) -> (&str, &str) {
    let rest = mirror.split_once("://").map_or("", |(_, rest)| rest);
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    (host, path.strip_prefix("/v2").filter(|rest| rest.is_empty() || rest.starts_with('/')).unwrap_or(path))
}

impl Settings {
    /// An `oci://` reference on its registry's first mirror, and whether that speaks plain HTTP.
    pub fn mirrored(&self, reference: &str) -> Option<(String, bool)> {
        let (registry, repository) = reference.strip_prefix("oci://")?.split_once('/')?;
        let mirror = [registry, "*"].into_iter().find_map(|name| self.mirrors.get(&Registry(name.into()))?.first())?;
        let (host, folder) = host_and_folder(mirror);
        Some((format!("oci://{host}{folder}/{repository}"), mirror.starts_with("http://")))
    }
}

pub fn password<'a>(cluster: &'a Cluster, host: &Registry) -> Option<&'a String> {
    let kept = || cluster.secrets.as_ref()?.registry_passwords.get(host);
    cluster.config.registries.auth.get(host)?.password.as_ref().or_else(kept)
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let (settings, Some(secrets)) = (&cluster.config.registries, &cluster.secrets) else { return };
    for host in settings.auth.keys().filter(|host| password(cluster, host).is_none()) {
        let hint = format!("add `registry_passwords: {{\"{host}\": ...}}` to the secrets file");
        report.error(format!("registries.auth.{host}"), format!("the password for `{host}` is missing"), hint);
    }
    let serves = |host: &str, is_named_only: bool| {
        let mirrors = settings.mirrors.iter().filter(|(registry, _)| !is_named_only || registry.as_str() != "*");
        mirrors.flat_map(|(_, urls)| urls).any(|url| host_and_folder(url).0 == host)
    };
    for (host, login) in &settings.auth {
        let at = format!("registries.auth.{host}");
        if let Some(bare) = host.strip_suffix(":443").filter(|bare| serves(bare, false)) {
            report.error(at, format!("this login would not reach the mirror `{bare}`"), "leave out `:443`");
        } else if secrets.registry_passwords.get(host).is_some_and(|kept| Some(kept) != password(cluster, host)) {
            report.error(at, format!("`{host}` has two passwords"), "keep only the one in the secrets file");
        } else if login.tenants && !serves(host, true) {
            let hint = "list it as a mirror of a named registry, or remove `tenants`";
            report.error(at, format!("tenant clusters take logins only for mirrors, and `{host}` is none"), hint);
        }
    }
    for host in secrets.registry_passwords.keys().filter(|host| !settings.auth.contains_key(host)) {
        report.warn(
            "registries",
            format!("the secrets file has a password for `{host}`, which has no login here"),
            "add it under `registries.auth`",
        );
    }
}

/// For the Platform Package, which hands mirrors to tenant clusters. One whose login they do not get is left out.
pub(super) fn values(cluster: &Cluster) -> Map {
    let settings = &cluster.config.registries;
    // The chart puts these between quotes in TOML without escaping them.
    let escaped = |text: &str| {
        json!(text).to_string().strip_prefix('"').and_then(|text| text.strip_suffix('"')).map(String::from)
    };
    let (mut mirrors, mut config) = (Map::new(), Map::new());
    for (registry, urls) in settings.mirrors.iter().filter(|(registry, _)| registry.as_str() != "*") {
        let mut endpoints = Vec::new();
        for url in urls {
            let host = Registry(host_and_folder(url).0.into());
            let auth = match settings.auth.get(&host) {
                Some(login) if !login.tenants => continue,
                login => login.map(|login| json!({"username": escaped(&login.username), "password": password(cluster, &host).and_then(|text| escaped(text))})),
            };
            // A mirror with no entry here would have its certificate ignored.
            config.insert(url.to_string(), json!({"tls": {"insecureSkipVerify": false}, "auth": auth}));
            endpoints.push(url);
        }
        mirrors.insert(registry.to_string(), json!({"endpoints": endpoints}));
    }
    yaml::map(json!({"registries": {"mirrors": mirrors, "config": config}}))
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.registries);
    draft.add_k3s(json!({
        "embedded-registry": (settings.embedded && draft.machine.role == Role::Server).then_some(true),
        "disable-default-registry-endpoint": (settings.fallback == Some(false)).then_some(true),
    }));
    let mut mirrors: Map =
        settings.mirrors.iter().map(|(registry, urls)| (registry.to_string(), json!({"endpoint": urls}))).collect();
    if settings.embedded {
        mirrors.entry("*").or_insert(json!({}));
    }
    let logins = || {
        settings.auth.iter().map(|(host, login)| {
            (host.to_string(), &login.username, password(cluster, host).map_or("", String::as_str))
        })
    };
    let configs: Map = logins()
        .map(|(host, name, password)| (host, json!({"auth": {"username": name, "password": password}})))
        .collect();
    if !mirrors.is_empty() || !configs.is_empty() {
        let text = yaml::to_string(&json!({"mirrors": mirrors, "configs": configs}));
        draft.plan.add_file("/etc/rancher/k3s/registries.yaml", File::private(text))?;
    }
    if draft.machine.is_founder && !configs.is_empty() {
        let auths: Map = logins()
            .map(|(host, name, password)| (host, json!({"auth": BASE64_STANDARD.encode(format!("{name}:{password}"))})))
            .collect();
        draft.scripts.push("helm-login");
        draft.plan.add_file("/etc/cozybake/helm-login.json", File::private(json!({"auths": auths}).to_string()))?;
    }
    Ok(())
}
