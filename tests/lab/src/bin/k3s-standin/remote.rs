//! Tokens, and a joining node's connection to a server.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::Client;
use reqwest::{Certificate, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::system;

pub struct Token {
    ca_hash: Option<String>,
    user: Option<String>,
    pub password: String,
}

impl Token {
    pub fn parse(text: &str) -> Result<Self> {
        let Some(secure) = text.strip_prefix("K10") else {
            return Ok(Self {
                ca_hash: None,
                user: None,
                password: text.into(),
            });
        };
        let (hash, credentials) = secure.split_once("::").context("invalid token format")?;
        ensure!(hash.len() == 64, "invalid token CA hash length");
        let (user, password) = credentials
            .split_once(':')
            .context("invalid token format")?;
        ensure!(!password.is_empty(), "invalid token format");
        Ok(Self {
            ca_hash: Some(hash.into()),
            user: Some(user.into()),
            password: password.into(),
        })
    }
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

pub struct Remote {
    client: Client,
    url: String,
    user: String,
    password: String,
}

impl Remote {
    /// Checks the server's CA against the token. Like k3s, it honours the proxy variables.
    pub fn connect(url: &str, token: &Token, default_user: &str) -> Result<Self> {
        ensure!(
            url.starts_with("https://"),
            "only https:// URLs are supported, invalid scheme: {url}"
        );
        let builder = || Client::builder().connect_timeout(Duration::from_secs(5));
        let anonymous = builder().tls_danger_accept_invalid_certs(true).build()?;
        let ca = (anonymous.get(format!("{url}/cacerts")).send())
            .and_then(|response| response.error_for_status()?.text())
            .context("failed to get CA certs")?;
        match (&token.ca_hash, sha256(&ca)) {
            (Some(wanted), found) if *wanted != found => {
                bail!(
                    "token CA hash does not match the Cluster CA certificate hash: {wanted} != {found}"
                )
            }
            (Some(_), _) => {}
            (None, _) => system::log(
                "warning",
                "Cluster CA certificate is not trusted by the host CA bundle, but the token does not include a CA hash. \
                 Use the full token from the server's node-token file to enable Cluster CA validation.",
            ),
        }
        Ok(Self {
            client: builder()
                .tls_certs_only(Certificate::from_pem_bundle(ca.as_bytes())?)
                .build()?,
            url: url.into(),
            user: token.user.as_deref().unwrap_or(default_user).into(),
            password: token.password.clone(),
        })
    }

    pub fn call<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        let url = format!("{}/v1-k3s/{route}", self.url);
        let response = self
            .client
            .post(&url)
            .basic_auth(&self.user, Some(&self.password))
            .json(body)
            .send()?;
        match response.status() {
            StatusCode::OK => Ok(response.json()?),
            _ => bail!(response.text()?),
        }
    }
}
