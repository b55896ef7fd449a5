//! Join tokens in their secure form, `K10HASH::LOGIN`, with which a node checks the CA before it
//! sends the login.

use crate::base::findings::Refusal;
use crate::base::values::Sha256;
use crate::config::Role;
use crate::config::pki::Pem;
use crate::config::secrets::{JoinSecrets, Secrets};
use crate::engine::{is_bootstrap_token, one_pin};

pub(super) fn of(secrets: &Secrets, role: Role) -> Result<String, Refusal> {
    if let Some(join) = &secrets.join {
        return Ok(secure(&join.ca_sha256, &join.token));
    }
    let user = match role {
        Role::Server => "server",
        Role::Agent => "node",
    };
    let login = format!("{user}:{}", secrets.keys()?.password(role));
    Ok(secure(&secrets.ca_hash(), &login))
}

/// A token that has this form already stays as it is.
fn secure(hash: &Sha256, token: &str) -> String {
    if pinned_authority(token).is_some() {
        token.into()
    } else {
        format!("K10{hash}::{token}")
    }
}

pub(super) fn pinned_authority(token: &str) -> Option<Sha256> {
    let (hash, _) = token.strip_prefix("K10")?.split_once("::")?;
    hash.parse().ok()
}

/// `ca_path` is where a server keeps its CA.
pub(super) fn read_join(
    token_file: &str,
    ca: Option<&Pem>,
    ca_path: &str,
) -> Result<JoinSecrets, Refusal> {
    let token = token_file.trim();
    if token.contains("kubeadm join") {
        return Err(Refusal::new(
            "the token file is for kubeadm",
            "add `--engine kubeadm`",
        ));
    }
    if token.is_empty() || token.contains(char::is_control) {
        return Err(Refusal::new(
            "the token file does not hold one token",
            "keep only the token in it",
        ));
    }
    if ca.is_some_and(|ca| ca.matches("-----BEGIN ").count() > 1) {
        let hint = "leave out `--ca-file`, and give the whole token, which starts with K10";
        return Err(Refusal::new("the CA file holds a chain", hint));
    }
    let named = pinned_authority(token);
    if token.contains("::server:") {
        say_line!(
            "warning: this token can also add servers; if the cluster has an agent token, use that"
        );
    }
    let is_password = named.is_none() && !is_bootstrap_token(token);
    Ok(JoinSecrets {
        token: if is_password {
            format!("node:{token}")
        } else {
            token.into()
        },
        ca_sha256: one_pin(named, ca.map(|ca| Sha256::of(&**ca)), ca_path)?,
    })
}
