//! Secrets for checking a cluster file where the real ones must not be, as in a pull request.

use anyhow::Result;

use super::Config;
use super::secrets::{JoinSecrets, Secrets};
use crate::base::values::Sha256;

/// Of the size of real ones, with each password that the cluster file leaves to them.
pub fn for_checking(config: &Config) -> Result<Secrets> {
    let mut secrets = Secrets::new()?;
    let password = secrets.derive("made up", "");
    secrets.engine = config.engine;
    if config.join.is_some() {
        secrets.join = Some(JoinSecrets {
            token: password.clone(),
            ca_sha256: Sha256::of(&password),
        });
    }
    if let Some(proxy) = &config.proxy {
        let mut urls = proxy.https_url.iter().chain([&proxy.url]);
        let has_password = proxy.password.is_some() || urls.any(|url| url.password().is_some());
        if proxy.names_a_user() && !has_password {
            secrets.proxy_password = Some(password.clone());
        }
    }
    for (host, login) in &config.registries.auth {
        if login.password.is_none() {
            secrets
                .registry_passwords
                .insert(host.clone(), password.clone());
        }
    }
    secrets.backup_access_key = Some(secrets.derive("made up", "access key"));
    secrets.backup_secret_key = Some(secrets.derive("made up", "secret key"));
    Ok(secrets)
}
