//! The cluster's secrets: made once, and the only source of anything random in a node's file.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};

use super::Role;
use super::engine::EngineName;
use super::pki::Authority;
use super::registries::{Registry, by_host};
use crate::base::findings::{Findings, Refusal};
use crate::base::values::{Name, Sha256, is_word};
use crate::base::yaml::{self, Document};
use crate::base::{gitignore, input, output};

const RESTORE: &str = "restore the file from a backup";
const FORMAT: u32 = 1;
const HEADER: &str =
    "# Whoever has this file controls the cluster. Back it up, and commit it only encrypted.\n";

#[derive(Clone, Deserialize, Serialize)]
pub struct Secrets {
    /// Where they were read.
    #[serde(skip)]
    pub path: PathBuf,
    version: u32,
    /// With `cluster_file`, the one cluster that may use these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_name: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cluster_file: Option<String>,
    /// A cluster cannot change it.
    #[serde(default)]
    pub engine: EngineName,
    /// Per-node values are derived from it.
    seed: Password,
    /// All four are there, or else `join` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    server_token: Option<Password>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_token: Option<Password>,
    #[serde(skip_serializing_if = "Option::is_none")]
    server_ca: Option<Authority>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_ca: Option<Authority>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub join: Option<JoinSecrets>,
    /// For `proxy.username`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_password: Option<String>,
    /// For `backup.s3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_access_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup_secret_key: Option<String>,
    /// For `registries.auth`, by host.
    #[serde(
        default,
        deserialize_with = "by_host",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub registry_passwords: BTreeMap<Registry, String>,
}

/// Those of a cluster that cozybake founds.
pub struct Keys<'a> {
    server_token: &'a Password,
    agent_token: &'a Password,
    pub server_ca: &'a Authority,
    pub client_ca: &'a Authority,
}

/// Those of a cluster that something else made, each in its engine's own form.
#[derive(Clone, Deserialize, Serialize)]
pub struct JoinSecrets {
    pub token: String,
    pub ca_sha256: Sha256,
}

checked!(Password(String) = parse_password);

fn parse_password(text: &str) -> Result<String, Refusal> {
    if is_word(text, 256, "") && text.len() >= 16 && !text.starts_with("K10") {
        Ok(text.into())
    } else {
        Err(Refusal::new(
            "this is not a usable secret",
            "use 16 to 256 letters and digits that do not start with K10",
        ))
    }
}

fn random_password() -> Result<Password> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(std::io::Error::other)
        .context("reading random bytes")?;
    Ok(Password(hex::encode(bytes)))
}

pub(super) fn is_encrypted(document: &Document) -> bool {
    document.root.get("sops").is_some()
}

/// Through the user's own `sops`, which knows their keys. The clear text never touches the disk.
fn decrypt(path: &Path) -> Result<String, Refusal> {
    let mut sops = Command::new("sops");
    sops.args(["--decrypt", "--input-type", "yaml", "--output-type", "yaml"])
        .arg(Path::new(".").join(path));
    let failed = |why| format!("{} is encrypted, and `sops` {why}", path.display());
    match sops
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()
    {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(output) => Err(Refusal::new(
            failed(format!("ended with {}", output.status)),
            "check that your key is available to it",
        )),
        Err(error) => Err(Refusal::new(
            failed(format!("did not start: {error}")),
            "install sops",
        )),
    }
}

/// For secrets in the clear.
fn keep_private(path: &Path) -> Result<(), Refusal> {
    let folder = output::folder_of(path);
    if gitignore::is_in_work_tree(folder) {
        gitignore::add(folder, path.file_name());
    }
    match File::open(path).and_then(|file| output::make_private(&file)) {
        Ok(false) => {}
        Ok(true) => say_line!(
            "note: others could read {}; now only you can",
            path.display()
        ),
        Err(error) => {
            return Err(Refusal::new(
                format!(
                    "others can read {}, and it cannot be made private: {error}",
                    path.display()
                ),
                "give it mode 0600 or 0400, encrypt it with SOPS, or pipe it to `--secrets -`",
            ));
        }
    }
    Ok(())
}

impl Secrets {
    pub fn new() -> Result<Self> {
        Ok(Self {
            server_token: Some(random_password()?),
            agent_token: Some(random_password()?),
            server_ca: Some(Authority::new("k3s-server-ca")?),
            client_ca: Some(Authority::new("k3s-client-ca")?),
            ..Self::only_a_seed()?
        })
    }

    pub fn for_joining(join: JoinSecrets) -> Result<Self> {
        Ok(Self {
            join: Some(join),
            ..Self::only_a_seed()?
        })
    }

    fn only_a_seed() -> Result<Self> {
        Ok(Self {
            path: PathBuf::new(),
            version: FORMAT,
            cluster_name: None,
            cluster_file: None,
            engine: EngineName::default(),
            seed: random_password()?,
            server_token: None,
            agent_token: None,
            server_ca: None,
            client_ca: None,
            join: None,
            proxy_password: None,
            backup_access_key: None,
            backup_secret_key: None,
            registry_passwords: BTreeMap::new(),
        })
    }

    /// To stdout for `-`.
    pub fn save(&self, path: &Path) -> Result<()> {
        let text = format!("{HEADER}{}", yaml::to_string(self));
        if path == "-" {
            if let Some(file) = output::prepare_for_secrets(None)? {
                gitignore::add(output::folder_of(&file), file.file_name());
            }
            return output::print(text);
        }
        output::require_folder_of(path)?;
        gitignore::add(output::folder_of(path), path.file_name());
        output::create(path, text.as_bytes())
    }

    /// From stdin for `-`.
    pub fn read(path: &Path) -> Result<Self, Findings> {
        let mut document = if path == "-" {
            Document::parse(Some(input::STDIN), &input::read_stdin()?)?
        } else {
            Document::read(path)?
        };
        let is_stream = path == "-" || !path.is_file();
        if is_stream && is_encrypted(&document) {
            let hint = "name their file, or pipe in what `sops --decrypt` prints";
            return Err(document.refuse("sops", "these secrets are still encrypted", hint));
        }
        if is_encrypted(&document) {
            document = Document::parse(Some(&path.display().to_string()), &decrypt(path)?)?;
            gitignore::remove(
                output::folder_of(path),
                path.file_name().unwrap_or_default(),
            );
        } else if !is_stream {
            keep_private(path)?;
        }
        if document.root.entries().is_empty() {
            let hint = "check that whatever gives them has succeeded";
            return Err(document.refuse("", "the secrets are empty", hint));
        }
        if document
            .root
            .get("version")
            .and_then(|node| node.text()?.parse::<u32>().ok())
            > Some(FORMAT)
        {
            return Err(document.refuse(
                "version",
                "a newer cozybake wrote these secrets",
                "upgrade cozybake",
            ));
        }
        let mut secrets: Self = document.decode()?;
        secrets.path = if path == "-" {
            input::STDIN.into()
        } else {
            path.into()
        };
        match secrets.keys() {
            Ok(keys) => keys.check(&document)?,
            Err(_) if secrets.join.is_some() => {}
            Err(_) => {
                let message =
                    "one of `server_token`, `agent_token`, `server_ca` and `client_ca` is missing";
                return Err(document.refuse("", message, RESTORE));
            }
        }
        Ok(secrets)
    }

    pub fn keys(&self) -> Result<Keys<'_>, Refusal> {
        match (
            &self.server_token,
            &self.agent_token,
            &self.server_ca,
            &self.client_ca,
        ) {
            (Some(server_token), Some(agent_token), Some(server_ca), Some(client_ca)) => Ok(Keys {
                server_token,
                agent_token,
                server_ca,
                client_ca,
            }),
            _ => Err(Refusal::new(
                "this needs the keys of the cluster's CA, which a file with `join` does not have",
                "use the kubeconfig of whatever made the cluster",
            )),
        }
    }

    /// Tells this cluster from any other. For one of our own it is what k3s computes: the hash of
    /// the exact bytes of `server-ca.crt`.
    pub fn ca_hash(&self) -> Sha256 {
        match (&self.join, &self.server_ca) {
            (Some(join), _) => join.ca_sha256.clone(),
            (None, own) => Sha256::of(&*own.as_ref().expect("secrets have one or the other").cert),
        }
    }

    /// A secret of 32 hex digits that is always the same for one purpose and one node.
    pub fn derive(&self, purpose: &str, node: &str) -> String {
        hex::encode(&self.derive_bytes(&format!("{purpose}\0{node}"))[..16])
    }

    pub fn derive_bytes(&self, purpose: &str) -> [u8; 32] {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(self.seed.as_bytes())
            .expect("HMAC takes a key of any length");
        mac.chain_update(purpose).finalize().into_bytes().into()
    }
}

impl<'a> Keys<'a> {
    fn check(&self, document: &Document) -> Result<(), Findings> {
        for (key, authority) in [("server_ca", self.server_ca), ("client_ca", self.client_ca)] {
            if !authority.is_whole() {
                return Err(document.refuse(
                    key,
                    "this certificate and key are damaged, or are not a pair",
                    RESTORE,
                ));
            }
        }
        if self.server_token == self.agent_token {
            return Err(document.refuse(
                "agent_token",
                "agents would hold the server's token",
                "give them one of their own",
            ));
        }
        Ok(())
    }

    /// What a node of this role joins with.
    pub fn password(&self, role: Role) -> &'a str {
        match role {
            Role::Server => self.server_token,
            Role::Agent => self.agent_token,
        }
    }
}
