//! Pulling a Helm chart from an OCI registry: one manifest and one blob, with the registry's token
//! scheme.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use reqwest::header::{ACCEPT, AUTHORIZATION, WWW_AUTHENTICATE};
use serde_json::Value;
use url::Url;

use crate::base::values::Sha256;
use crate::cluster::Cluster;
use crate::config::cozystack::Chart;
use crate::config::lock::PinnedChart;
use crate::config::registries::Registry;
use crate::config::releases::Version;
use crate::download::{Downloader, http};
use crate::features::host::registries;
use crate::features::platform::cozystack;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

pub struct Repository<'a> {
    downloader: &'a Downloader,
    reference: &'a str,
    /// `SCHEME://HOST/v2/NAME`
    url: String,
    digest: Option<&'a str>,
    /// As an `Authorization` header.
    login: Option<String>,
}

impl<'a> Repository<'a> {
    /// Where the first server would pull from. A bundle is gathered outside the closed network, and
    /// so not from its mirror.
    pub fn of(cluster: &'a Cluster, downloader: &'a Downloader) -> Self {
        let (config, reference) = (&cluster.config, cluster.config.cozystack.chart());
        let (source, plain_http) = match config.bundle {
            Some(_) => (reference.into(), config.cozystack.plain_http),
            None => cozystack::chart_source(cluster),
        };
        let (name, digest) = (
            source.split('@').next().unwrap_or_default(),
            reference.split('@').nth(1),
        );
        let (host, path) = name
            .trim_start_matches("oci://")
            .split_once('/')
            .unwrap_or_default();
        let scheme = if plain_http { "http" } else { "https" };
        let login = config
            .registries
            .auth
            .get_key_value(&Registry(host.to_lowercase()))
            .and_then(|(host, login)| {
                let pair = format!(
                    "{}:{}",
                    login.username,
                    registries::password(cluster, host)?
                );
                Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
            });
        Self {
            downloader,
            reference,
            url: format!("{scheme}://{host}/v2/{path}"),
            digest,
            login,
        }
    }

    pub fn pin(&self, version: Version) -> Result<PinnedChart> {
        // A tag cannot hold a `+`.
        let tag = self
            .digest
            .map_or_else(|| version.to_string().replace('+', "_"), String::from);
        let url = format!("{}/manifests/{tag}", self.url);
        let read = || {
            let request = self.authorized(&url)?;
            let bytes = self
                .downloader
                .http
                .small(&url, || request().header(ACCEPT, MANIFEST))?;
            let manifest_sha256 = Sha256::of(&bytes);
            ensure!(
                self.digest
                    .is_none_or(|digest| digest.ends_with(&*manifest_sha256)),
                "it has another digest"
            );
            Ok(PinnedChart {
                reference: Chart(self.reference.into()),
                version,
                manifest_sha256,
                sha256: chart_layer(&bytes)?,
            })
        };
        read().with_context(|| format!("reading {url}"))
    }

    /// The chart's archive, in the cache.
    pub fn fetch(&self, name: &str, digest: &Sha256) -> Result<PathBuf> {
        let (url, digest) = (
            format!("{}/blobs/sha256:{digest}", self.url),
            digest.clone().into(),
        );
        if let Some(path) = self.downloader.cached(&digest) {
            return Ok(path);
        }
        let fetched = self
            .authorized(&url)
            .and_then(|request| self.downloader.fetch_with(name, &digest, request));
        fetched.with_context(|| format!("downloading {url}"))
    }

    /// Makes requests for `url` that answer the registry's challenge, if it has one.
    fn authorized(&self, url: &str) -> Result<impl Fn() -> RequestBuilder> {
        let http = &self.downloader.http;
        let answer = http.with_retries(|| http::send(http.get(url).header(ACCEPT, MANIFEST)))?;
        let challenge = answer
            .headers()
            .get(WWW_AUTHENTICATE)
            .and_then(|value| value.to_str().ok());
        let authorization = match challenge {
            Some(challenge) if answer.status() == StatusCode::UNAUTHORIZED => Some(
                self.answer(challenge)
                    .context("logging in, with `registries.auth` if that names the host")?,
            ),
            _ => None,
        };
        Ok(move || with_authorization(http.get(url), &authorization))
    }

    fn answer(&self, challenge: &str) -> Result<String> {
        let challenges = http_auth::parse_challenges(challenge).unwrap_or_default();
        let bearer = challenges
            .iter()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |key: &str| {
            let (_, value) = bearer?
                .params
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(key))?;
            Some(value.to_unescaped())
        };
        let Some(realm) = parameter("realm") else {
            return self.login.clone().context("the registry wants a password");
        };
        let mut url = Url::parse(&realm).context("reading the registry's challenge")?;
        ensure!(
            url.scheme() == "https" || self.url.starts_with("http:"),
            "the registry's token service has no TLS"
        );
        for key in ["service", "scope"] {
            if let Some(value) = parameter(key) {
                url.query_pairs_mut().append_pair(key, &value);
            }
        }
        let http = &self.downloader.http;
        let body = http.small(url.as_str(), || {
            with_authorization(http.get(url.as_str()), &self.login)
        })?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let token = body["token"].as_str().or(body["access_token"].as_str());
        Ok(format!(
            "Bearer {}",
            token.context("the token service gave no token")?
        ))
    }
}

/// reqwest drops this header when a redirect leaves the host.
fn with_authorization(request: RequestBuilder, authorization: &Option<String>) -> RequestBuilder {
    authorization.iter().fold(request, |request, value| {
        request.header(AUTHORIZATION, value)
    })
}

fn chart_layer(manifest: &[u8]) -> Result<Sha256> {
    let manifest: Value = serde_json::from_slice(manifest).unwrap_or_default();
    let layer = manifest["layers"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|layer| layer["mediaType"] == CHART_LAYER);
    match layer.and_then(|layer| layer["digest"].as_str()?.parse().ok()) {
        Some(digest) => Ok(digest),
        None => bail!("it is not the manifest of a Helm chart"),
    }
}
