//! What a server answers by itself on the API port. As in k3s, `/cacerts` answers before the server
//! has joined.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::{self, Api};
use crate::bootstrap::Bootstrap;
use crate::node::Node;
use crate::pki::{Authority, Leaf};

pub struct Supervisor {
    pub server_ca: Authority,
    pub client_ca: Authority,
    pub bootstrap: Bootstrap,
    pub api: Api,
    pub cluster_domain: String,
    pub ip: String,
    pub port: u16,
    pub ready: AtomicBool,
}

/// The answer to a node whose password is right: what its kubelet needs.
#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub client: Leaf,
    pub serving: Leaf,
    pub server_ca: String,
    pub client_ca: String,
    pub cluster_domain: String,
    pub servers: Vec<SocketAddr>,
}

impl Supervisor {
    pub fn handles(path: &str) -> bool {
        path == "/cacerts" || path == "/ping" || path.starts_with("/v1-k3s/")
    }

    pub fn answer(&self, path: &str, authorization: Option<&str>, body: &[u8]) -> (u16, String) {
        let is = |user: &str, password: &str| {
            authorization
                == Some(&format!(
                    "Basic {}",
                    BASE64_STANDARD.encode(format!("{user}:{password}"))
                ))
        };
        let server = is("server", &self.bootstrap.server_password);
        let agent = is("node", &self.bootstrap.agent_password);
        match path {
            "/cacerts" => (200, self.server_ca.pem.clone()),
            "/ping" => (200, "pong".into()),
            _ if !self.ready.load(Ordering::Relaxed) => {
                (503, "503 Service Unavailable: starting".into())
            }
            "/v1-k3s/server-bootstrap" if server => {
                (200, json!([self.bootstrap, self.ip]).to_string())
            }
            "/v1-k3s/node" if server || agent => match self.welcome_caller(body) {
                Ok(welcome) => (200, json!(welcome).to_string()),
                Err(error) => (403, format!("{error:#}")),
            },
            _ => (401, "not authorized".into()),
        }
    }

    fn welcome_caller(&self, body: &[u8]) -> Result<Welcome> {
        self.welcome(&serde_json::from_slice(body)?)
    }

    pub fn welcome(&self, node: &Node) -> Result<Welcome> {
        node.check_password(&self.api)?;
        let servers = self
            .api
            .list("/api/v1/nodes?labelSelector=node-role.kubernetes.io/control-plane")?;
        let ips = servers
            .iter()
            .filter_map(|server| api::address(server)?.parse().ok());
        Ok(Welcome {
            client: self
                .client_ca
                .client(&format!("system:node:{}", node.name), Some("system:nodes"))?,
            serving: self
                .server_ca
                .serving(vec![node.name.clone(), node.ip.clone()])?,
            server_ca: self.server_ca.pem.clone(),
            client_ca: self.client_ca.pem.clone(),
            cluster_domain: self.cluster_domain.clone(),
            servers: ips
                .chain([self.ip.parse()?])
                .map(|ip| SocketAddr::new(ip, self.port))
                .collect(),
        })
    }
}
