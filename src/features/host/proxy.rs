//! An HTTP proxy for the package manager, downloads, Helm, and the engine with its container
//! runtime. `platform::proxy` hands it on to pods.

use std::collections::BTreeSet;

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::base::shell;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::config::proxy::{Proxy, decoded};
use crate::features::Draft;

/// The keys of a cloud-config that make cloud-init call the package manager.
pub(super) const PACKAGE_KEYS: [&str; 6] = [
    "packages",
    "package_update",
    "package_upgrade",
    "apt",
    "apt_update",
    "apt_upgrade",
];
/// By the part of the node program that drives each.
const PACKAGE_MANAGERS: [(&str, &str); 3] =
    [("apt", "apt-get"), ("dnf", "dnf"), ("zypper", "zypper")];

fn password<'a>(proxy: &'a Proxy, cluster: &'a Cluster) -> Option<&'a String> {
    proxy.password.as_ref().or(cluster
        .secrets
        .as_ref()
        .and_then(|secrets| secrets.proxy_password.as_ref()))
}

/// With the login, encoded so that no character of it means anything to a shell or to systemd.
fn with_login(proxy: &Proxy, cluster: &Cluster, url: &url::Url) -> String {
    let name = proxy
        .username
        .clone()
        .unwrap_or_else(|| decoded(url.username()));
    let password = url
        .password()
        .map(decoded)
        .or(password(proxy, cluster).cloned())
        .unwrap_or_default();
    let encoded = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
    let login = if name.is_empty() {
        String::new()
    } else {
        format!("{}:{}@", encoded(&name), encoded(&password))
    };
    // Without a port, curl assumes 1080.
    format!(
        "{}://{login}{}:{}",
        url.scheme(),
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or(80)
    )
}

/// Servers are listed one by one too, as older versions of curl and apt do not read networks.
fn exceptions(proxy: &Proxy, cluster: &Cluster) -> String {
    let config = &cluster.config;
    let mut names = [
        "localhost",
        "127.0.0.1",
        ".svc",
        &format!(".{}", CLUSTER_DOMAIN),
    ]
    .map(String::from)
    .to_vec();
    names.extend(
        config
            .provider
            .metadata_addresses()
            .iter()
            .map(ToString::to_string),
    );
    names.extend(
        cluster
            .servers()
            .filter_map(|server| server.ip)
            .chain(config.api.vip)
            .map(|ip| ip.to_string()),
    );
    names.extend(
        config
            .api
            .endpoint
            .iter()
            .chain(config.join.iter().map(|join| &join.server))
            .map(|endpoint| endpoint.host().to_owned()),
    );
    names.extend(
        cluster
            .node_cidrs
            .iter()
            .copied()
            .chain(config.network.cluster_ranges().map(|(_, range)| range))
            .map(|range| range.to_string()),
    );
    names.extend(proxy.no_proxy.iter().map(ToString::to_string));
    names.join(",")
}

pub fn variables(proxy: &Proxy, cluster: &Cluster) -> [(&'static str, String); 3] {
    let https = proxy.https_url.as_ref().unwrap_or(&proxy.url);
    [
        ("http_proxy", with_login(proxy, cluster, &proxy.url)),
        ("https_proxy", with_login(proxy, cluster, https)),
        ("no_proxy", exceptions(proxy, cluster)),
    ]
}

/// A name has two places and a password three, and none overrules another.
fn check_login(cluster: &Cluster, proxy: &Proxy, key: &str, url: &url::Url, report: &mut Report) {
    let kept = cluster
        .secrets
        .as_ref()
        .and_then(|secrets| secrets.proxy_password.clone());
    let in_url = Some(decoded(url.username())).filter(|name| !name.is_empty());
    let names: BTreeSet<_> = [in_url, proxy.username.clone()]
        .into_iter()
        .flatten()
        .collect();
    let passwords: BTreeSet<_> = [url.password().map(decoded), proxy.password.clone(), kept]
        .into_iter()
        .flatten()
        .collect();
    let (message, hint) = match (names.len(), passwords.len()) {
        (2.., _) => (
            "the proxy has two user names",
            "keep the one in `proxy.username`",
        ),
        (_, 2..) => (
            "the proxy has two passwords",
            "keep only `proxy_password` in the secrets file",
        ),
        (0, 1) if url.password().is_some() || !proxy.names_a_user() => (
            "the proxy has a password and no user name",
            "add `proxy.username`",
        ),
        (1, 0) if cluster.secrets.is_some() => (
            "the proxy's password is missing",
            "add `proxy_password` to the secrets file",
        ),
        _ => return,
    };
    report.error(format!("proxy.{key}"), message, hint);
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let Some(proxy) = &cluster.config.proxy else {
        return;
    };
    check_login(cluster, proxy, "url", &proxy.url, report);
    proxy
        .https_url
        .iter()
        .for_each(|url| check_login(cluster, proxy, "https_url", url, report));
    if cluster.node_cidrs.is_empty() {
        report.error(
            "proxy",
            "the server's own address is not known, so its traffic would go to the proxy",
            "give the server an `ip`, or set `network.node_cidrs`",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let Some(proxy) = &draft.cluster.config.proxy else {
        return Ok(());
    };
    let variables = variables(proxy, draft.cluster);
    draft.kubernetes.environment.extend(
        variables
            .iter()
            .map(|(name, value)| (name.to_uppercase(), value.clone())),
    );
    draft.scripts.push("proxy");
    Ok(())
}

/// cloud-init has no proxy setting for dnf or zypper, and the one for apt knows no exceptions and
/// lets everyone read the password. So it finds a wrapper on its path, until `runcmd` removes that.
pub fn add_to_cloud_config(draft: &mut Draft) {
    let (scripts, settings) = (&draft.machine.profile.scripts, &mut draft.plan.cloud_config);
    let manager = PACKAGE_MANAGERS
        .iter()
        .find(|(part, _)| scripts.iter().any(|script| script.as_str() == *part));
    let (Some(proxy), Some((_, manager))) = (&draft.cluster.config.proxy, manager) else {
        return;
    };
    if !PACKAGE_KEYS.iter().any(|key| settings.contains_key(*key)) {
        return;
    }
    let assignments = variables(proxy, draft.cluster)
        .map(|(name, value)| format!("{name}={}", shell::quote(&value)))
        .join(" ");
    let path = format!("/usr/local/sbin/{manager}");
    let wrapper = json!({
        "path": path,
        "permissions": "0700",
        "content": format!("#!/bin/sh\nexport {assignments}\nexec /usr/bin/{manager} \"$@\"\n"),
    });
    let removal = json!(format!("rm -f {path}"));
    for (key, first) in [("write_files", wrapper), ("runcmd", removal)] {
        if let Value::Array(items) = settings.entry(key).or_insert(json!([])) {
            items.insert(0, first);
        }
    }
}
