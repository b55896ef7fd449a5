//! In place of Flux's source-controller: a pod that fetches the platform's packages. As Flux does,
//! it has only the login that the OCIRepository names, and only its own pod's certificates.

use std::net::Ipv4Addr;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Certificate;
use reqwest::blocking::Client;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::kinds::{self, Object};
use crate::api::{Api, holds, items};

/// The lab has no way to this one, and takes it as fetched.
const UPSTREAM: &str = "oci://ghcr.io/cozystack/cozystack/cozystack-packages";

/// The OCIRepository's spec, from the operator's flags. Nothing for [`UPSTREAM`].
pub fn spec(flags: &[&str]) -> Option<Value> {
    let flag = |name: &str| {
        let prefix = format!("--platform-source-{name}=");
        flags.iter().find_map(|flag| flag.strip_prefix(&prefix))
    };
    let url = flag("url").filter(|url| *url != UPSTREAM)?;
    let (kind, reference) = flag("ref")?.split_once('=')?;
    let mut spec = json!({"url": url, "ref": {kind: reference}});
    if let Some(name) = flag("secret") {
        spec["secretRef"] = json!({"name": name});
    }
    Some(spec)
}

fn repository() -> Object {
    Object::new("OCIRepository", Some("cozy-system"), "cozystack-platform")
}

/// As the operator does at each start, this drops whatever others have added.
pub fn replace(api: &Api, spec: &Value) -> Result<()> {
    kinds::define(api, "OCIRepository")?;
    repository().delete(api)?;
    repository().apply(api, spec.clone())
}

pub fn is_awaited(api: &Api) -> Result<bool> {
    let found = repository().get(api)?;
    Ok(found.is_some_and(|found| !holds(&found, "Ready")))
}

pub fn reconcile(api: &Api) -> Result<()> {
    let found = repository().get(api)?;
    let Some(found) = found.filter(|found| !holds(found, "Ready")) else {
        return Ok(());
    };
    match fetch(api, &found["spec"]) {
        Ok(digest) => repository().report(api, true, "Succeeded", &format!("stored {digest}")),
        Err(error) => repository().report(api, false, "PullFailed", &format!("{error:#}")),
    }
}

fn fetch(api: &Api, spec: &Value) -> Result<String> {
    let url = spec["url"].as_str().unwrap_or_default();
    let location = url.strip_prefix("oci://").and_then(|it| it.split_once('/'));
    let (host, name) = location.context("not an OCI URL")?;
    let client = Client::builder().tls_certs_only(certificates()?).build()?;
    let root = api_root(&client, host)?;
    let login = login(api, spec, host)?;
    let get = |kind: &str, digest: &str| {
        let mut request = client.get(format!("{root}{name}/{kind}/{digest}"));
        if let Some(login) = &login {
            request = request.header("Authorization", format!("Basic {login}"));
        }
        let request = request.header("Accept", "application/vnd.oci.image.manifest.v1+json");
        let bytes = request.send()?.error_for_status()?.bytes()?;
        let found = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        ensure!(found == digest, "{digest} has the digest {found}");
        Ok(bytes)
    };
    let digest = spec["ref"]["digest"].as_str().context("no digest")?;
    let manifest: Value = serde_json::from_slice(&get("manifests", digest)?)?;
    let layer = items(&manifest["layers"]).first().context("no layer")?;
    get("blobs", layer["digest"].as_str().unwrap_or_default())?;
    Ok(digest.into())
}

/// As Go finds them. The lab has no public ones.
fn certificates() -> Result<Vec<Certificate>> {
    let mut certificates = Vec::new();
    let folder = env::var("SSL_CERT_DIR").unwrap_or("/etc/ssl/certs".into());
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Ok(pem) = fs::read(entry.path()) {
            certificates.extend(Certificate::from_pem_bundle(&pem)?);
        }
    }
    Ok(certificates)
}

/// Flux's client tries HTTPS, and then HTTP only at an address that looks local.
fn api_root(client: &Client, host: &str) -> Result<String> {
    let ping = |scheme: &str| {
        let root = format!("{scheme}://{host}/v2/");
        let status = client.get(&root).send()?.status().as_u16();
        ensure!(matches!(status, 200 | 401), "{root} answered {status}");
        Ok(root)
    };
    let address = host.split(':').next().unwrap_or_default().parse();
    let is_local = address.is_ok_and(|ip: Ipv4Addr| ip.is_private() || ip.is_loopback());
    match ping("https") {
        Err(_) if is_local => ping("http"),
        result => result,
    }
}

fn login(api: &Api, spec: &Value, host: &str) -> Result<Option<String>> {
    let Some(name) = spec["secretRef"]["name"].as_str() else {
        return Ok(None);
    };
    let secret = api.get(&format!("/api/v1/namespaces/cozy-system/secrets/{name}"))?;
    let secret = secret.with_context(|| format!("auth secret '{name}' not found"))?;
    let encoded = secret["data"][".dockerconfigjson"].as_str();
    let config = BASE64_STANDARD.decode(encoded.context("the secret has no Docker config")?)?;
    let config: Value = serde_json::from_slice(&config)?;
    Ok(config["auths"][host]["auth"].as_str().map(String::from))
}
