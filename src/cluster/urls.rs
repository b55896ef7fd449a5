//! The URLs that the cluster file names.

use std::num::NonZeroU16;

use ipnet::IpNet;
use url::Url;

use super::addresses::Need;
use crate::base::yaml::Report;
use crate::config::Config;
use crate::config::engine::Part;
use crate::config::manifests::Manifest;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// Where a program is published. With a bundle, only `pin` and `bundle` go there.
    Release,
    Chart,
    /// Of files that a machine starts from.
    Folder,
    Mirror,
    Manifest,
    Proxy,
}

pub(super) struct NamedUrl {
    pub url: Url,
    pub at: String,
    purpose: Purpose,
}

impl NamedUrl {
    /// What its server is called and when nodes need it, if they ever do.
    pub fn server(&self, config: &Config) -> Option<(&'static str, Need)> {
        match self.purpose {
            Purpose::Release | Purpose::Chart if config.bundle.is_some() => None,
            Purpose::Release | Purpose::Folder => Some(("web server", Need::FirstBoot)),
            Purpose::Chart => Some(("registry", Need::FirstBoot)),
            Purpose::Mirror => Some(("mirror", Need::MayBeService)),
            Purpose::Manifest => Some(("web server", Need::MayBeService)),
            Purpose::Proxy => Some(("proxy", Need::Always)),
        }
    }
}

/// Those that nodes contact, each with what its server is called and its place in the file.
pub fn servers(config: &Config) -> Vec<(Url, &'static str, String)> {
    let mut servers = Vec::new();
    for named in all(config) {
        if let Some((kind, _)) = named.server(config) {
            servers.push((named.url, kind, named.at));
        }
    }
    servers
}

/// One for each section that has a `url`.
fn programs(config: &Config) -> Vec<Part> {
    let mut parts = config.engine.parts().to_vec();
    parts.dedup_by_key(|part| part.section());
    parts
}

pub(super) fn all(config: &Config) -> Vec<NamedUrl> {
    let mut all = Vec::new();
    let mut add = |purpose, at: &str, text: Option<&String>| {
        if let Some(Ok(url)) = text.map(|text| Url::parse(text)) {
            let at = at.to_owned();
            all.push(NamedUrl { url, at, purpose });
        }
    };
    for part in programs(config) {
        let at = format!("{}.url", part.section());
        add(Purpose::Release, &at, config.mirror(part).map(|url| &url.0));
    }
    add(
        Purpose::Chart,
        "cozystack.chart",
        config.cozystack.chart.as_deref(),
    );
    add(
        Purpose::Folder,
        "payload.url",
        config.payload.url.as_deref(),
    );
    if let Some(bundle) = &config.bundle {
        add(Purpose::Folder, "bundle.url", bundle.url.as_deref());
    }
    for (distro, installer) in &config.installers {
        add(
            Purpose::Folder,
            &format!("installers.{distro}.source"),
            installer.source.as_deref(),
        );
    }
    for (registry, mirrors) in &config.registries.mirrors {
        for (index, url) in mirrors.iter().enumerate() {
            add(
                Purpose::Mirror,
                &format!("registries.mirrors.{registry}.{index}"),
                Some(url),
            );
        }
    }
    for (index, manifest) in config.manifests.iter().enumerate() {
        if let Manifest::Download { url, .. } = manifest {
            add(
                Purpose::Manifest,
                &format!("manifests.{index}.url"),
                Some(url),
            );
        }
    }
    if let Some(proxy) = &config.proxy {
        add(Purpose::Proxy, "proxy.url", Some(&proxy.url.to_string()));
        let https_url = proxy.https_url.as_ref().map(ToString::to_string);
        add(Purpose::Proxy, "proxy.https_url", https_url.as_ref());
    }
    all
}

pub(super) fn check(config: &Config, report: &mut Report) {
    check_hosts(config, report);
    for part in programs(config) {
        let release = config.release(part);
        let is_pinned = !release.digests.is_empty() || config.bundle.is_some();
        if release.url.starts_with("http://") && !is_pinned {
            report.warn(
                format!("{}.url", part.section()),
                "over plain HTTP, nothing vouches for the checksum file beside this download",
                "add `sha256`, or use https://",
            );
        }
    }
    for NamedUrl { url, at, purpose } in all(config) {
        let gets_a_path = matches!(
            purpose,
            Purpose::Release | Purpose::Folder | Purpose::Mirror
        );
        let is_archive = [".tar", ".tar.gz", ".tgz"]
            .iter()
            .any(|ending| url.path().ends_with(ending));
        if url.port() == Some(0) {
            report.error(at, "no server listens on port 0", "give its real port");
        } else if gets_a_path && url.query().or(url.fragment()).is_some() {
            report.error(
                at,
                "a path is added to this URL, so it can have no `?` or `#`",
                "give the plain URL of a folder",
            );
        } else if gets_a_path && is_archive {
            report.warn(
                at,
                "this looks like the URL of a file, and a path is added to it",
                "give the URL of a folder",
            );
        }
    }
}

/// Those that stand without a scheme.
fn check_hosts(config: &Config, report: &mut Report) {
    let registries = &config.registries;
    let of_mirrors = registries.mirrors.keys().map(|host| ("mirrors", host));
    for (key, host) in of_mirrors.chain(registries.auth.keys().map(|host| ("auth", host))) {
        if host
            .split_once(':')
            .is_some_and(|(_, port)| port.parse::<NonZeroU16>().is_err())
        {
            let hint = "write it like registry.example.com:5000";
            report.error(
                format!("registries.{key}.{host}"),
                "this host has no valid port",
                hint,
            );
        }
    }
    let exceptions = config.proxy.iter().flat_map(|proxy| &proxy.no_proxy);
    for (index, exception) in exceptions.enumerate() {
        if exception.contains('/') && exception.parse::<IpNet>().is_err() {
            let at = format!("proxy.no_proxy.{index}");
            report.warn(
                at,
                "this is no network, so nothing matches it",
                "write it like 10.0.0.0/8",
            );
        }
    }
}
