//! A kubeconfig, made without the cluster.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::watch;
use crate::base::values::Endpoint;
use crate::base::yaml;
use crate::cluster::Cluster;
use crate::config::pki::User;
use crate::engine;

pub struct Kubeconfig {
    /// The cluster's CA, as the text has it.
    pub authority: String,
    pub text: String,
}

impl Kubeconfig {
    /// `server` is an address that the cluster file may not know.
    pub fn new(cluster: &Cluster, user: &User, server: Option<&Endpoint>) -> Result<Self> {
        let (authority, cert, key) = engine::access(cluster, user)?;
        let encode = |pem: &str| BASE64_STANDARD.encode(pem);
        let (name, authority) = (cluster.name(), encode(authority));
        let connection = yaml::map(json!({
            "server": watch::urls(cluster, server)?[0],
            "certificate-authority-data": authority,
            "tls-server-name": server.map(|_| watch::CERTIFIED_NAME),
        }));
        let entry = format!("{}@{name}", user.name.trim_start_matches("system:"));
        let identity = json!({
            "client-certificate-data": encode(&cert),
            "client-key-data": encode(&key),
        });
        let text = yaml::to_string(&json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": connection}],
            "users": [{"name": entry, "user": identity}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": entry}}],
            "current-context": name,
        }));
        Ok(Self { authority, text })
    }
}
