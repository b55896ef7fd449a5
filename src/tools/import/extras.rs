//! Proxies, registries, load balancers and host settings, in each project's spelling.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::scope::{Scope, as_text, unusable};
use super::translate::{LIST, Translation, items, number, switch};
use crate::config::proxy::decoded;

/// Settings under this key go to the secrets file.
pub const SECRETS: &str = "secrets";
const PROXY_VARIABLES: [&str; 4] = [
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "additional_no_proxy",
];

pub fn translate(scope: &Scope, translation: &mut Translation) {
    proxy(scope, translation);
    for name in ["registries_config_yaml", "custom_registries_yaml"] {
        if scope
            .get("custom_registries")
            .is_none_or(|on| name != "custom_registries_yaml" || switch(&on) != Some(false))
        {
            k3s_registries(scope, name, translation);
        }
    }
    containerd_registries(scope, translation);
    balancers(scope, translation);
    hosts(scope, translation);
}

/// Proxy variables by their lower-case name, each with its source and value.
fn proxy_environment(
    scope: &Scope,
    translation: &mut Translation,
) -> BTreeMap<String, (String, Json)> {
    let mut found = BTreeMap::new();
    for name in ["proxy_env", "extra_install_envs", "extra_service_envs"] {
        let pairs = match translation.whole(scope, name) {
            Some(Json::Object(map)) => map.into_iter().collect(),
            Some(Json::Array(lines)) => lines.iter().map(assignment).collect(),
            Some(line) => vec![assignment(&line)],
            None => Vec::new(),
        };
        for (key, value) in pairs {
            let (source, key) = (format!("{name} ({key})"), key.to_lowercase());
            match key.trim_start_matches("containerd_") {
                key if PROXY_VARIABLES.contains(&key) => {
                    drop(found.insert(key.into(), (source, value)))
                }
                _ => translation.leave(source, "only proxy variables have a place here"),
            }
        }
    }
    found.extend(
        PROXY_VARIABLES
            .iter()
            .filter_map(|name| Some((name.to_string(), (name.to_string(), scope.get(name)?)))),
    );
    found.retain(|_, (_, value)| value != "" && !value.is_null());
    found
}

fn assignment(line: &Json) -> (String, Json) {
    let (key, value) = line
        .as_str()
        .and_then(|line| line.split_once('='))
        .unwrap_or_default();
    (
        key.trim().into(),
        value.trim().trim_matches(['"', '\'']).into(),
    )
}

fn proxy(scope: &Scope, translation: &mut Translation) {
    let found = proxy_environment(scope, translation);
    let mut first: Option<url::Url> = None;
    for (source, value) in ["http_proxy", "https_proxy"]
        .iter()
        .filter_map(|name| found.get(*name))
    {
        let text = as_text(value).unwrap_or_default();
        let parsed = url::Url::parse(&if text.contains("://") {
            text
        } else {
            format!("http://{text}")
        });
        let Some(url) = parsed
            .ok()
            .filter(|url| url.origin().is_tuple() && unusable(value).is_none())
        else {
            translation.leave(
                source,
                unusable(value).unwrap_or("this is not the URL of an HTTP proxy"),
            );
            continue;
        };
        let address = url.origin().ascii_serialization().into();
        match &first {
            Some(first) if *first == url => {}
            Some(first)
                if (first.username(), first.password()) == (url.username(), url.password()) =>
            {
                translation.set(source, "proxy.https_url", address);
            }
            Some(_) => translation.leave(source, "both proxies must take the same login"),
            None => {
                translation.set(source, "proxy.url", address);
                if !url.username().is_empty() {
                    translation.set(source, "proxy.username", decoded(url.username()).into());
                    translation.put(
                        source,
                        &[SECRETS, "proxy"],
                        decoded(url.password().unwrap_or_default()).into(),
                    );
                }
                first = Some(url);
            }
        }
    }
    for (source, value) in ["no_proxy", "additional_no_proxy"]
        .iter()
        .filter_map(|name| found.get(*name))
    {
        match first {
            Some(_) => items(value)
                .into_iter()
                .for_each(|host| translation.add(source, "proxy.no_proxy", host)),
            None => translation.leave(source, "there is no proxy"),
        }
    }
}

fn mirror(translation: &mut Translation, source: &str, registry: &str, endpoint: &Json) {
    let url = endpoint
        .as_str()
        .filter(|text| !text.contains("://"))
        .map(|bare| format!("https://{bare}"));
    translation.put(
        source,
        &["registries", "mirrors", registry, LIST],
        url.map_or(endpoint.clone(), Json::from),
    );
}

/// Whole or not at all, since a name without its password would fail `check`.
fn login(translation: &mut Translation, source: &str, host: &str, login: &Json) {
    let host = host
        .split_once("://")
        .map_or(host, |(_, bare)| bare)
        .trim_end_matches('/');
    match (
        unusable(login),
        as_text(&login["username"]).zip(as_text(&login["password"])),
    ) {
        (Some(reason), _) => translation.leave(source, reason),
        (None, None) => translation.leave(source, "a login needs a `username` and a `password`"),
        (None, Some((name, password))) => {
            translation.put(
                source,
                &["registries", "auth", host, "username"],
                name.into(),
            );
            translation.put(source, &[SECRETS, "registries", host], password.into());
        }
    }
}

const TLS_REASON: &str = "certificates are always verified; add your CA to `host.ca_certificates`";

fn k3s_registries(scope: &Scope, name: &str, translation: &mut Translation) {
    for (section, entries) in translation.yaml(scope, name) {
        for (host, entry) in entries.as_object().into_iter().flatten() {
            let source = &format!("{name} ({section} {host})");
            match section.as_str() {
                "mirrors" if !entry["rewrite"].is_null() => {
                    translation.leave(
                        source,
                        "write a mirror's folder as the path of its URL, in place of `rewrite`",
                    );
                }
                "mirrors" => items(&entry["endpoint"])
                    .iter()
                    .for_each(|endpoint| mirror(translation, source, host, endpoint)),
                "configs" => {
                    entry
                        .get("auth")
                        .inspect(|auth| login(translation, source, host, auth));
                    entry.get("tls").inspect(|_| {
                        translation.leave(format!("{name} (tls of {host})"), TLS_REASON)
                    });
                }
                _ => translation.leave(source, "only `mirrors` and `configs` have a place here"),
            }
        }
    }
}

fn containerd_registries(scope: &Scope, translation: &mut Translation) {
    let name = "containerd_registries_mirrors";
    for entry in translation.whole(scope, name).iter().flat_map(items) {
        let registry = entry["prefix"].as_str().unwrap_or_default();
        for found in items(&entry["mirrors"]) {
            let source = format!("{name} ({registry})");
            mirror(
                translation,
                &source,
                if registry == "_default" {
                    "*"
                } else {
                    registry
                },
                &found["host"],
            );
            if switch(&found["skip_verify"]) == Some(true) {
                translation.leave(format!("{name} (skip_verify of {registry})"), TLS_REASON);
            }
        }
    }
    let name = "containerd_registry_auth";
    for entry in translation.whole(scope, name).iter().flat_map(items) {
        let host = entry["registry"].as_str().unwrap_or_default();
        login(translation, &format!("{name} ({host})"), host, &entry);
    }
}

fn is_on(scope: &Scope, name: &str) -> bool {
    scope
        .get(name)
        .is_some_and(|value| switch(&value) == Some(true))
}

fn balancers(scope: &Scope, translation: &mut Translation) {
    if let Some(balancer) = translation.whole(scope, "loadbalancer_apiserver") {
        let (name, address) = (
            scope.get("apiserver_loadbalancer_domain_name"),
            &balancer["address"],
        );
        let host = as_text(name.as_ref().unwrap_or(address)).unwrap_or_default();
        let port = as_text(&balancer["port"]).map_or(String::new(), |port| format!(":{port}"));
        translation.set(
            "loadbalancer_apiserver",
            "api.endpoint",
            format!("{host}{port}").into(),
        );
        name.inspect(|_| {
            translation.add("loadbalancer_apiserver", "api.tls_sans", address.clone())
        });
    }
    if is_on(scope, "kube_vip_enabled") {
        for (name, path) in [
            ("kube_vip_address", "api.vip"),
            ("kube_vip_interface", "api.vip_interface"),
        ] {
            scope
                .get(name)
                .into_iter()
                .for_each(|value| translation.set(name, path, value));
        }
    }
    if is_on(scope, "metallb_enabled") {
        let config = Json::from(translation.yaml(scope, "metallb_config"));
        let pools = config["address_pools"]
            .as_object()
            .into_iter()
            .flat_map(|pools| pools.values());
        for range in pools.flat_map(|pool| items(&pool["ip_range"])) {
            translation.add("metallb_config", "load_balancer.addresses", range);
        }
        config
            .get("layer3")
            .inspect(|_| translation.leave("metallb_config (layer3)", "set `load_balancer.bgp`"));
    }
    if scope.get("metal_lb_mode").is_some_and(|mode| mode == "bgp") {
        let [asn, peer_asn, address] = ["my_asn", "peer_asn", "peer_address"].map(|name| {
            number(
                scope
                    .get(&format!("metal_lb_bgp_{name}"))
                    .unwrap_or_default(),
            )
        });
        let bgp = json!({"asn": asn, "peers": [{"address": address, "asn": peer_asn}]});
        translation.set("metal_lb_mode", "load_balancer.bgp", bgp);
    }
}

fn hosts(scope: &Scope, translation: &mut Translation) {
    if scope.get("ntp_enabled").is_none() || is_on(scope, "ntp_enabled") {
        for line in translation
            .whole(scope, "ntp_servers")
            .iter()
            .flat_map(items)
        {
            // The rest of the line is options such as `iburst`.
            let server = line
                .as_str()
                .and_then(|line| line.split_whitespace().next());
            translation.add("ntp_servers", "host.ntp_servers", server.into());
        }
    }
    for sysctl in translation
        .whole(scope, "additional_sysctl")
        .iter()
        .flat_map(items)
    {
        let key = sysctl["name"].as_str().unwrap_or_default();
        translation.put(
            &format!("additional_sysctl ({key})"),
            &["host", "sysctls", key],
            sysctl["value"].clone(),
        );
    }
}
