//! kubeadm's keys and token. It needs more than the secrets file holds, so the rest are derived.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::Digest;

use crate::base::findings::Refusal;
use crate::base::values::Sha256;
use crate::config::Role;
use crate::config::pki::{Key, Pem};
use crate::config::secrets::{JoinSecrets, Secrets};
use crate::engine::{is_bootstrap_token, one_pin};

/// kubeadm approves no certificate for this group: see `scripts/node/engine/kubeadm-admit.sh`.
pub(super) const AGENTS_GROUP: &str = "system:bootstrappers:cozybake";
const TOKEN_LETTERS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// What every server must have alike, by its name in /etc/kubernetes/pki.
pub(super) fn shared_files(secrets: &Secrets) -> Result<Vec<(&'static str, String)>> {
    let keys = secrets.keys()?;
    let etcd = Key::new(&secrets.derive_bytes("etcd-ca"))?;
    let accounts = Key::new(&secrets.derive_bytes("service-accounts"))?;
    Ok(vec![
        ("ca.crt", keys.server_ca.cert.to_string()),
        ("ca.key", keys.server_ca.key.to_string()),
        // kubeadm has one CA for servers and clients, which leaves this one free.
        ("front-proxy-ca.crt", keys.client_ca.cert.to_string()),
        ("front-proxy-ca.key", keys.client_ca.key.to_string()),
        ("etcd/ca.crt", etcd.authority_certificate("etcd-ca")?),
        ("etcd/ca.key", etcd.private_pem()?),
        ("sa.key", accounts.private_pem()?),
        ("sa.pub", accounts.public_pem()),
    ])
}

pub(super) fn encryption(secrets: &Secrets) -> Value {
    let key = BASE64_STANDARD.encode(secrets.derive_bytes("secrets-encryption"));
    json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{
            "resources": ["secrets"],
            "providers": [{"secretbox": {"keys": [{"name": "cozybake", "secret": key}]}}],
        }],
    })
}

/// What agents join with.
pub(super) fn agents(secrets: &Secrets) -> Result<JoinSecrets> {
    if let Some(join) = &secrets.join {
        return Ok(join.clone());
    }
    let keys = secrets.keys()?;
    let digest = sha2::Sha256::digest(keys.password(Role::Agent));
    let letter = |byte: &u8| char::from(TOKEN_LETTERS[usize::from(*byte) % TOKEN_LETTERS.len()]);
    let mut token: String = digest[..22].iter().map(letter).collect();
    token.insert(6, '.');
    Ok(JoinSecrets {
        token,
        ca_sha256: keys.server_ca.cert.public_key_sha256()?,
    })
}

/// From a bare token, or from the command that `kubeadm token create --print-join-command` prints.
pub(super) fn read_join(token_file: &str, ca: Option<&Pem>) -> Result<JoinSecrets, Refusal> {
    let words = || token_file.split(|c: char| c.is_whitespace() || "=\"'".contains(c));
    let Some(token) = words().find(|word| is_bootstrap_token(word)) else {
        return Err(Refusal::new(
            "the token file holds no token of kubeadm's",
            "save what `kubeadm token create --ttl 0 --print-join-command` prints on a server",
        ));
    };
    let named = words().find_map(|word| word.strip_prefix("sha256:")?.parse::<Sha256>().ok());
    let given = ca.map(Pem::public_key_sha256).transpose()?;
    Ok(JoinSecrets {
        token: token.into(),
        ca_sha256: one_pin(named, given, "/etc/kubernetes/pki/ca.crt")?,
    })
}
