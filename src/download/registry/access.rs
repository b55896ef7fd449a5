//! What it takes to reach a registry: its place, the CAs to trust, and a login.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use oci_client::client::{Certificate, CertificateEncoding};
use reqwest::header::WWW_AUTHENTICATE;
use serde_json::Value;

use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::input;
use crate::base::values::{DOCKER_HUB, is_registry, is_repository, is_word};
use crate::download::http::{SILENCE, USER_AGENT};

/// What Docker's own settings call Docker Hub.
const DOCKER_HUB_LOGIN: &str = "https://index.docker.io/v1/";

/// A registry, or a folder in one.
#[derive(Clone)]
pub struct Location {
    pub host: String,
    /// Empty, or what stands before each repository's name, with its last `/`.
    folder: String,
    pub is_plain_http: bool,
}

impl FromStr for Location {
    type Err = Refusal;

    /// `HOST[/FOLDER]`, or a URL as `registries.mirrors` has it.
    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
        let rest = format!("{}/", rest.trim_end_matches('/'));
        let (host, path) = rest.split_once('/').expect("it ends in one");
        let (scheme, host) = (scheme.to_lowercase(), host.to_lowercase());
        let folder = path.strip_prefix("v2/").unwrap_or(path);
        let is_folder = folder.strip_suffix('/').is_none_or(is_repository);
        if !["http", "https", "oci"].contains(&&*scheme) || !is_registry(&host) || !is_folder {
            return Err(Refusal::new(
                "this is not a registry's address",
                "write it like registry.example.com/cozy, in lower case and with no login",
            ));
        }
        Ok(Self {
            host,
            folder: folder.into(),
            is_plain_http: scheme == "http",
        })
    }
}

impl Location {
    pub(super) fn api_host(&self) -> &str {
        if self.host == DOCKER_HUB {
            "registry-1.docker.io"
        } else {
            &self.host
        }
    }

    pub(super) fn path_of(&self, repository: &str) -> String {
        format!("{}{repository}", self.folder)
    }

    /// Of a folder in it, as `registries.mirrors` takes it.
    pub fn url_of(&self, folder: &str) -> String {
        let scheme = if self.is_plain_http { "http" } else { "https" };
        format!("{scheme}://{}/v2/{}", self.host, self.path_of(folder))
    }
}

/// Certificates to trust beside the system's, as DER.
#[derive(Default)]
pub struct Authorities(Vec<Vec<u8>>);

impl Authorities {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut certificates = Vec::new();
        for file in files {
            let text = input::read_text(file).map_err(Findings::from)?;
            let mut blocks = pem::parse_many(text).unwrap_or_default();
            blocks.retain(|block| block.tag() == "CERTIFICATE");
            if blocks.is_empty() {
                return Err(bad_input(
                    format!("{} holds no certificate", file.display()),
                    "give the CA's certificate as PEM",
                ));
            }
            certificates.extend(blocks.into_iter().map(pem::Pem::into_contents));
        }
        Ok(Self(certificates))
    }

    pub(super) fn for_client(&self) -> Vec<Certificate> {
        let certificate = |der: &Vec<u8>| Certificate {
            encoding: CertificateEncoding::Der,
            data: der.clone(),
        };
        self.0.iter().map(certificate).collect()
    }
}

#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
}

impl Login {
    /// What `docker login` has kept for a host, in its config.json or with a credential helper.
    pub fn kept_for(host: &str) -> Result<Option<Self>> {
        let folder = env::var_os("DOCKER_CONFIG").map(PathBuf::from);
        let folder = folder.or(env::home_dir().map(|home| home.join(".docker")));
        let file = folder.map(|folder| folder.join("config.json"));
        let Some(file) = file.filter(|file| file.exists()) else {
            return Ok(None);
        };
        let text = input::read_text(&file).map_err(Findings::from)?;
        let config: Value =
            serde_json::from_str(&text).with_context(|| format!("reading {}", file.display()))?;
        let entry = |section: &str| {
            let mut entries = config[section].as_object()?.iter();
            entries.find(|(key, _)| names_host(key, host))
        };
        if let Some((key, helper)) = entry("credHelpers") {
            return Ok(Self::from_helper(helper, key));
        }
        let Some((key, kept)) = entry("auths") else {
            return Ok(None);
        };
        Ok(Self::from_base64(&kept["auth"])
            .or_else(|| Self::from_helper(&config["credsStore"], key)))
    }

    fn from_base64(pair: &Value) -> Option<Self> {
        let pair = String::from_utf8(BASE64_STANDARD.decode(pair.as_str()?).ok()?).ok()?;
        let (username, password) = pair.split_once(':')?;
        Some(Self {
            username: username.into(),
            password: password.into(),
        })
    }

    /// A helper that fails is no reason to stop, as most images need no login.
    fn from_helper(name: &Value, key: &str) -> Option<Self> {
        let name = name.as_str().filter(|name| is_word(name, 64, "-_."))?;
        let program = format!("docker-credential-{name}");
        let ask = || {
            let mut command = Command::new(&program);
            command
                .arg("get")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped());
            let mut helper = command.spawn().ok()?;
            helper.stdin.take()?.write_all(key.as_bytes()).ok()?;
            let answer: Value =
                serde_json::from_slice(&helper.wait_with_output().ok()?.stdout).ok()?;
            Some(Self {
                username: answer["Username"].as_str()?.into(),
                password: answer["Secret"].as_str()?.into(),
            })
        };
        let login = ask();
        if login.is_none() {
            say_line!("warning: {program} gave no login for {key}");
        }
        login
    }
}

fn names_host(key: &str, host: &str) -> bool {
    let bare = key.split_once("://").map_or(key, |(_, rest)| rest);
    bare.trim_end_matches('/').eq_ignore_ascii_case(host)
        || host == DOCKER_HUB && key == DOCKER_HUB_LOGIN
}

/// The library would send the password to any token service that a registry names. A registry that
/// does not answer is left for the first real request to report.
pub(super) fn refuse_open_token_service(location: &Location, trusted: &Authorities) -> Result<()> {
    let certificates = trusted
        .0
        .iter()
        .map(|der| reqwest::Certificate::from_der(der));
    let client = reqwest::blocking::Client::builder()
        .tls_certs_merge(certificates.collect::<Result<Vec<_>, _>>()?)
        .user_agent(USER_AGENT)
        .timeout(SILENCE)
        .build()
        .context("setting up HTTPS")?;
    let Ok(answer) = client
        .get(format!("https://{}/v2/", location.api_host()))
        .send()
    else {
        return Ok(());
    };
    let header = answer.headers().get(WWW_AUTHENTICATE);
    let header = header.and_then(|value| value.to_str().ok());
    for challenge in http_auth::parse_challenges(header.unwrap_or_default()).unwrap_or_default() {
        let is_open = challenge.params.iter().any(|(name, value)| {
            name.eq_ignore_ascii_case("realm")
                && !value.to_unescaped().to_lowercase().starts_with("https:")
        });
        if is_open && challenge.scheme.eq_ignore_ascii_case("bearer") {
            bail!(
                "the token service of {} has no TLS, so it gets no password",
                location.host
            );
        }
    }
    Ok(())
}
