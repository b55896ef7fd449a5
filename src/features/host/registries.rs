//! Container registry mirrors and logins, for the nodes' containerd, for Helm and for tenant
//! clusters.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::base::values::Url;
use crate::base::yaml::{self, Map, Report};
use crate::catalog::profile::Format;
use crate::cluster::Cluster;
use crate::config::registries::{BAKED_ADDRESS, Registry, host_and_folder};
use crate::engine::kubernetes::{ImageSources, RegistryLogin};
use crate::features::draft::Draft;
use crate::plan::File;

pub fn password<'a>(cluster: &'a Cluster, host: &Registry) -> Option<&'a String> {
    let kept = || cluster.secrets.as_ref()?.registry_passwords.get(host);
    cluster
        .config
        .registries
        .auth
        .get(host)?
        .password
        .as_ref()
        .or_else(kept)
}

fn check_baked(cluster: &Cluster, report: &mut Report) {
    const AT: &str = "registries.baked";
    if cluster.config.bundle.is_none() {
        report.error(
            AT,
            "the images to bake come from a bundle",
            "run `cozybake bundle --images -o bundle`, and add `bundle: {path: bundle}`",
        );
    }
    for profile in cluster.profiles() {
        if profile.format == Format::Ignition {
            let message = format!("`image` cannot bake {}", profile.title);
            report.error(AT, message, "push the images to a registry instead");
        }
    }
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    if cluster.config.registries.baked {
        check_baked(cluster, report);
    }
    let (settings, Some(secrets)) = (&cluster.config.registries, &cluster.secrets) else {
        return;
    };
    for host in settings
        .auth
        .keys()
        .filter(|host| password(cluster, host).is_none())
    {
        let hint = format!("add `registry_passwords: {{\"{host}\": ...}}` to the secrets file");
        report.error(
            format!("registries.auth.{host}"),
            format!("the password for `{host}` is missing"),
            hint,
        );
    }
    if settings.embedded && !settings.auth.is_empty() {
        report.warn(
            "registries.embedded",
            "any node can take any image from another, those that need a login included",
            "remove it, unless every node and its pods may have those images",
        );
    }
    let serves = |host: &str, is_named_only: bool| {
        let mirrors = settings
            .mirrors
            .iter()
            .filter(|(registry, _)| !is_named_only || registry.as_str() != "*");
        mirrors
            .flat_map(|(_, urls)| urls)
            .any(|url| host_and_folder(url).0 == host)
    };
    for (host, login) in &settings.auth {
        let at = format!("registries.auth.{host}");
        if let Some(bare) = host.strip_suffix(":443").filter(|bare| serves(bare, false)) {
            report.error(
                at,
                format!("this login would not reach the mirror `{bare}`"),
                "leave out `:443`",
            );
        } else if secrets
            .registry_passwords
            .get(host)
            .is_some_and(|kept| Some(kept) != password(cluster, host))
        {
            report.error(
                at,
                format!("`{host}` has two passwords"),
                "keep only the one in the secrets file",
            );
        } else if login.tenants && !serves(host, true) {
            let hint = "list it as a mirror of a named registry, or remove `tenants`";
            report.error(
                at,
                format!("tenant clusters take logins only for mirrors, and `{host}` is none"),
                hint,
            );
        }
    }
    for host in secrets
        .registry_passwords
        .keys()
        .filter(|host| !settings.auth.contains_key(host))
    {
        report.warn(
            "registries",
            format!("the secrets file has a password for `{host}`, which has no login here"),
            "add it under `registries.auth`",
        );
    }
}

/// For the Platform Package, which hands mirrors to tenant clusters. One whose login they do not
/// get is left out.
pub fn values(cluster: &Cluster) -> Map {
    let settings = &cluster.config.registries;
    // The chart puts these between quotes in TOML without escaping them.
    let escaped = |text: &str| {
        json!(text)
            .to_string()
            .strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
            .map(String::from)
    };
    let (mut mirrors, mut config) = (Map::new(), Map::new());
    for (registry, urls) in settings
        .mirrors
        .iter()
        .filter(|(registry, _)| registry.as_str() != "*")
    {
        let mut endpoints = Vec::new();
        for url in urls {
            let host = Registry(host_and_folder(url).0.into());
            let auth = match settings.auth.get(&host) {
                None => Value::Null,
                Some(login) if login.tenants => json!({
                    "username": escaped(&login.username),
                    "password": password(cluster, &host).and_then(|text| escaped(text)),
                }),
                Some(_) => continue,
            };
            // A mirror with no entry here would have its certificate ignored.
            config.insert(
                url.to_string(),
                json!({"tls": {"insecureSkipVerify": false}, "auth": auth}),
            );
            endpoints.push(url);
        }
        mirrors.insert(registry.to_string(), json!({"endpoints": endpoints}));
    }
    yaml::map(json!({"registries": {"mirrors": mirrors, "config": config}}))
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.registries);
    let logins = logins(cluster);
    if draft.machine.is_founder && !logins.is_empty() {
        draft.scripts.push("helm-login");
        draft.plan.add_file(
            "/etc/cozybake/helm-login.json",
            File::private(docker_config(&logins)),
        )?;
    }
    let mut mirrors = settings.mirrors.clone();
    if settings.baked {
        draft.scripts.push("baked-images");
        mirrors.entry(Registry("*".into())).or_default();
        for urls in mirrors.values_mut() {
            urls.insert(0, Url(format!("http://{BAKED_ADDRESS}")));
        }
    }
    draft.kubernetes.images = ImageSources {
        mirrors,
        logins,
        uses_only_mirrors: settings.fallback == Some(false),
        is_shared_between_nodes: settings.embedded,
    };
    Ok(())
}

pub fn logins(cluster: &Cluster) -> Vec<RegistryLogin> {
    let mut logins = Vec::new();
    for (host, login) in &cluster.config.registries.auth {
        logins.push(RegistryLogin {
            host: host.to_string(),
            username: login.username.clone(),
            password: password(cluster, host).cloned().unwrap_or_default(),
        });
    }
    logins
}

/// Docker's config.json, which Helm and Flux read too.
pub fn docker_config(logins: &[RegistryLogin]) -> String {
    let mut auths = Map::new();
    for RegistryLogin {
        host,
        username,
        password,
    } in logins
    {
        auths.insert(
            host.clone(),
            json!({"auth": BASE64_STANDARD.encode(format!("{username}:{password}"))}),
        );
    }
    json!({"auths": auths}).to_string()
}
