//! What all servers share: keys, passwords and cluster-wide settings. k3s keeps it in the
//! datastore, and so in snapshots. Here an ordinary start reads a copy beside it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::KeyPair;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::config::Config;
use crate::etcd::Etcd;
use crate::pki::{Authority, TLS};
use crate::remote::{Token, sha256};
use crate::system;

const SERVER: &str = "/var/lib/rancher/k3s/server";
const STORED: &str = "/var/lib/rancher/k3s/server/db/bootstrap.json";
pub const ENCRYPTION: &str = "/var/lib/rancher/k3s/server/cred/encryption-config.json";
const PASSWD: &str = "/var/lib/rancher/k3s/server/cred/passwd";
/// A file counts as newer than the datastore's copy from this many seconds on.
const SKEW: i64 = 3;

#[derive(Serialize, Deserialize)]
pub struct Bootstrap {
    /// Text and modification time, by path.
    files: BTreeMap<String, (String, i64)>,
    critical: BTreeMap<String, String>,
    pub server_password: String,
    pub agent_password: String,
}

impl Bootstrap {
    pub fn found(config: &Config) -> Result<Self> {
        let server_password = password(config, "token")?.unwrap_or_else(|| system::random_hex(16));
        let agent_password = write_passwd(config, &server_password)?;
        let mut paths = vec![format!("{TLS}/service.key"), PASSWD.into()];
        system::write(
            &paths[0],
            &KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?.serialize_pem(),
        )?;
        for name in ["server-ca", "client-ca", "etcd/peer-ca", "etcd/server-ca"] {
            Authority::open(name)?;
            paths.extend([format!("{TLS}/{name}.crt"), format!("{TLS}/{name}.key")]);
        }
        if config.enabled("secrets-encryption") {
            let key = json!({"name": "aescbckey", "secret": BASE64_STANDARD.encode(system::random_hex(16))});
            let rule = json!({"resources": ["secrets"], "providers": [{"aescbc": {"keys": [key]}}, {"identity": {}}]});
            let file = json!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration", "resources": [rule]});
            system::write(ENCRYPTION, &file.to_string())?;
            paths.push(ENCRYPTION.into());
        }
        let mut files = BTreeMap::new();
        for path in paths {
            files.insert(
                path.clone(),
                (system::read(&path)?, fs::metadata(path)?.mtime()),
            );
        }
        Ok(Self {
            files,
            critical: config.critical(),
            server_password,
            agent_password,
        })
    }

    pub fn stored(config: &Config) -> Result<Self> {
        let stored: Self = serde_json::from_str(&system::read(STORED)?)?;
        ensure!(
            password(config, "token")?.is_none_or(|password| password == stored.server_password),
            "bootstrap data already found and encrypted with different token"
        );
        Ok(stored)
    }

    pub fn save_in(&self, etcd: &Etcd) -> Result<()> {
        etcd.put(
            &key_of(&self.server_password),
            &serde_json::to_string(self)?,
        )
    }

    /// After a reset, the datastore's files replace those on the disk, however new these are.
    pub fn take_from(etcd: &Etcd, config: &Config) -> Result<()> {
        let password = password(config, "token")?.context("there is no token")?;
        let text = etcd.get(&key_of(&password))?;
        let text =
            text.context("bootstrap data already found and encrypted with different token")?;
        let stored: Self = serde_json::from_slice(&text)?;
        for (path, (text, _)) in &stored.files {
            system::write(path, text)?;
        }
        stored.reconcile(config)
    }

    pub fn compare_settings(&self, config: &Config) -> Result<()> {
        let ours = config.critical();
        for key in ours
            .keys()
            .filter(|key| ours.get(*key) != self.critical.get(*key))
        {
            system::log(
                "warning",
                format!("critical configuration mismatched: {key}"),
            );
        }
        ensure!(
            ours == self.critical,
            "critical configuration value mismatch between servers"
        );
        Ok(())
    }

    /// Brings the disk in line with the datastore, unless a differing file is the newer one.
    pub fn reconcile(&self, config: &Config) -> Result<()> {
        let differing: Vec<_> = self
            .files
            .iter()
            .filter(|(path, (text, _))| system::read(path).ok().as_ref() != Some(text))
            .collect();
        let newer: Vec<&str> = (differing.iter())
            .filter(|(path, (_, time))| {
                fs::metadata(path).is_ok_and(|file| file.mtime() - time >= SKEW)
            })
            .map(|(path, _)| path.as_str())
            .collect();
        ensure!(
            newer.is_empty(),
            "{} newer than datastore and could cause a cluster outage. Remove the file(s) from disk and restart to be \
             recreated from datastore.",
            newer.join(", ")
        );
        for (path, (text, _)) in differing {
            system::write(path, text)?;
        }
        write_passwd(config, &self.server_password)?;
        let hash = sha256(&system::read(&format!("{TLS}/server-ca.crt"))?);
        system::write(
            &format!("{SERVER}/token"),
            &format!("K10{hash}::server:{}\n", self.server_password),
        )?;
        system::write(
            &format!("{SERVER}/agent-token"),
            &format!("K10{hash}::node:{}\n", self.agent_password),
        )?;
        system::write(STORED, &serde_json::to_string(self)?)
    }
}

/// Each server writes the file from its own settings, so one with another agent token starts only
/// once. Returns the agents' password.
fn write_passwd(config: &Config, server: &str) -> Result<String> {
    let agent = password(config, "agent-token")?.unwrap_or(server.into());
    let text = format!("{agent},node,node,k3s:agent\n{server},server,server,k3s:server\n");
    if system::read(PASSWD).ok().as_ref() != Some(&text) {
        system::write(PASSWD, &text)?;
    }
    Ok(agent)
}

fn key_of(password: &str) -> String {
    format!("/bootstrap/{}", &sha256(password)[..12])
}

fn password(config: &Config, key: &str) -> Result<Option<String>> {
    config
        .secret(key)?
        .map(|text| Ok(Token::parse(&text)?.password))
        .transpose()
}
