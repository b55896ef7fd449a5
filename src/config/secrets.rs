//! The cluster's secrets: made once, and the only source of anything random in a node's file.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};

use super::Role;
use super::pki::Authority;
use super::registries::{Registry, by_host};
use crate::base::findings::{Findings, Refusal};
use crate::base::values::{Name, Sha256, is_word};
use crate::base::yaml::{self, Document};
use crate::base::{gitignore, output};

const FORMAT: u32 = 1;
const HEADER: &str =
    "# Whoever has this file controls the cluster. Back it up, and commit it only encrypted.\n";

#[derive(Deserialize, Serialize)]
pub struct Secrets {
    version: u32,
    /// With `cluster_file`, the one cluster that may use these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cluster_name: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cluster_file: Option<String>,
    server_token: Password,
    agent_token: Password,
    /// Per-node values are derived from it.
    seed: Password,
    pub server_ca: Authority,
    pub client_ca: Authority,
    /// For `proxy.username`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_password: Option<String>,
    /// For `registries.auth`, by host.
    #[serde(
        default,
        deserialize_with = "by_host",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub registry_passwords: BTreeMap<Registry, String>,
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
    if !path.is_file() {
        return Ok(());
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
                "give it mode 0600 or 0400, or encrypt it with SOPS",
            ));
        }
    }
    Ok(())
}

impl Secrets {
    pub fn new() -> Result<Self> {
        Ok(Self {
            version: FORMAT,
            cluster_name: None,
            cluster_file: None,
            server_token: random_password()?,
            agent_token: random_password()?,
            seed: random_password()?,
            server_ca: Authority::new("k3s-server-ca")?,
            client_ca: Authority::new("k3s-client-ca")?,
            proxy_password: None,
            registry_passwords: BTreeMap::new(),
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        output::require_folder_of(path)?;
        gitignore::add(output::folder_of(path), path.file_name());
        output::create(
            path,
            format!("{HEADER}{}", yaml::to_string(self)).as_bytes(),
        )
    }

    pub(super) fn read(path: &Path) -> Result<Self, Findings> {
        let mut document = Document::read(path)?;
        if document.root.get("sops").is_some() {
            document = Document::parse(Some(&path.display().to_string()), &decrypt(path)?)?;
            gitignore::remove(
                output::folder_of(path),
                path.file_name().unwrap_or_default(),
            );
        } else {
            keep_private(path)?;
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
        let secrets: Self = document.decode()?;
        for (key, authority) in [
            ("server_ca", &secrets.server_ca),
            ("client_ca", &secrets.client_ca),
        ] {
            if !authority.is_whole() {
                return Err(document.refuse(
                    key,
                    "this certificate and key are damaged, or are not a pair",
                    "restore the file from a backup",
                ));
            }
        }
        if secrets.server_token == secrets.agent_token {
            return Err(document.refuse(
                "agent_token",
                "agents would hold the server's token",
                "give them one of their own",
            ));
        }
        Ok(secrets)
    }

    /// As k3s computes it: over the exact bytes of `server-ca.crt`.
    pub fn ca_hash(&self) -> Sha256 {
        Sha256::of(&*self.server_ca.cert)
    }

    /// What a node of this role joins with.
    pub fn password(&self, role: Role) -> &str {
        match role {
            Role::Server => &self.server_token,
            Role::Agent => &self.agent_token,
        }
    }

    /// A secret of 32 hex digits that is always the same for one purpose and one node.
    pub fn derive(&self, purpose: &str, node: &str) -> String {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(self.seed.as_bytes())
            .expect("HMAC takes a key of any length");
        hex::encode(
            &mac.chain_update(format!("{purpose}\0{node}"))
                .finalize()
                .into_bytes()[..16],
        )
    }
}
