//! Where a bundle is gathered from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::chart;
use crate::base::findings::Findings;
use crate::cluster::Cluster;
use crate::config::registries;
use crate::download::Downloader;
use crate::download::registry::{Authorities, Location, Login, Registry};
use crate::features::host::registries::password;

pub struct Sources<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) downloader: &'a Downloader,
    trusted: Authorities,
    /// By the name that references have.
    registries: Mutex<BTreeMap<String, Arc<Registry>>>,
}

impl<'a> Sources<'a> {
    /// Trusts the CAs that the nodes do, and those in `ca_files`.
    pub fn new(
        cluster: &'a Cluster,
        downloader: &'a Downloader,
        ca_files: &[PathBuf],
    ) -> Result<Self> {
        let of_nodes = cluster.config.host.ca_certificates.iter();
        let mut files: Vec<_> = of_nodes.map(|file| cluster.path_of(file)).collect();
        files.extend_from_slice(ca_files);
        Ok(Self {
            cluster,
            downloader,
            trusted: Authorities::read(&files)?,
            registries: Mutex::default(),
        })
    }

    pub(super) fn registry(&self, name: &str) -> Result<Arc<Registry>> {
        let mut registries = self.registries.lock().expect("no panic while it is held");
        if let Some(known) = registries.get(name) {
            return Ok(known.clone());
        }
        let location = self.location(name)?;
        let login = self.login(&location.host)?;
        let registry = Arc::new(Registry::new(location, login, &self.trusted)?);
        registries.insert(name.into(), registry.clone());
        Ok(registry)
    }

    /// A bundle is gathered outside the closed network, and so not from its mirrors. Without one,
    /// this is where the nodes would pull from.
    fn location(&self, name: &str) -> Result<Location> {
        let config = &self.cluster.config;
        let keys = [name, "*"].map(|key| registries::Registry(key.into()));
        let other = keys.iter().find_map(|key| match &config.bundle {
            Some(bundle) => bundle.sources.get(key),
            None => config.registries.mirrors.get(key)?.first(),
        });
        if let Some(url) = other {
            return Ok(url.parse().map_err(Findings::from)?);
        }
        let mut location: Location = name.parse().map_err(Findings::from)?;
        location.is_plain_http =
            config.cozystack.plain_http && chart::image(config)?.registry == name;
        Ok(location)
    }

    fn login(&self, host: &str) -> Result<Option<Login>> {
        let key = registries::Registry(host.into());
        let account = self.cluster.config.registries.auth.get(&key);
        match account.zip(password(self.cluster, &key)) {
            Some((account, password)) => Ok(Some(Login {
                username: account.username.clone(),
                password: password.clone(),
            })),
            None => Login::kept_for(host),
        }
    }
}
