//! Container registry mirrors and logins, for the nodes' containerd, for Helm and for tenant clusters.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Draft;
use crate::cluster::Cluster;
use crate::config::Role;
use crate::config::registries::{Registry, host_and_folder};
use crate::plan::File;
use crate::yaml::{self, Map, Report};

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
