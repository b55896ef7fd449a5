//! The cluster's secrets: made once, and the only source of anything random in a node's file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};

use super::Role;
use super::pki::Authority;
use super::registries::{Registry, by_host};
use crate::base::findings::{Findings, Refusal};
use crate::base::output;
use crate::base::values::{Sha256, is_word};
use crate::base::yaml::{self, Document};

pub const FILE_NAME: &str = "cozybake.secrets.yaml";
const FORMAT: u32 = 1;
const HEADER: &str = "# Whoever has this file controls the cluster. Back it up, and keep it out of version control.\n";

#[derive(Deserialize, Serialize)]
pub struct Secrets {
    version: u32,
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

pub fn path_beside(cluster_file: &Path) -> PathBuf {
    cluster_file.with_file_name(FILE_NAME)
}

impl Secrets {
    pub fn new() -> Result<Self> {
        Ok(Self {
            version: FORMAT,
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
        output::create(
            path,
            format!("{HEADER}{}", yaml::to_string(self)).as_bytes(),
        )
    }

    pub fn read(path: &Path) -> Result<Self, Findings> {
        if !path.exists() {
            let hint =
                "restore it if this cluster exists; for a new cluster, run `cozybake secrets new`";
            return Err(Refusal::new(format!("{} is missing", path.display()), hint).into());
        }
        let mut document = Document::read(path)?;
        if document.root.get("sops").is_some() {
            document = Document::parse(Some(&path.display().to_string()), &decrypt(path)?)?;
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
