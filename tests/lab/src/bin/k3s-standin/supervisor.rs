//! What a server answers by itself on the API port. As in k3s, it hands out its CA and the shared
//! data before it has joined. Holding `member-list` keeps those who join through it waiting.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::{self, Api};
use crate::bootstrap::Bootstrap;
use crate::etcd::Etcd;
use crate::node::Node;
use crate::pki::{Authority, Leaf};
use crate::system;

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
    pub fn handles(&self, path: &str) -> bool {
        let is_own = path == "/cacerts" || path == "/ping" || path.starts_with("/v1-k3s/");
        is_own || !self.ready.load(Ordering::Relaxed)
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
            "/v1-k3s/server-bootstrap" if server => (200, json!(self.bootstrap).to_string()),
            "/v1-k3s/etcd" if server => match self.etcd_address() {
                Ok(address) => (200, json!(address).to_string()),
                Err(_) => (500, "failed to get etcd MemberList".into()),
            },
            _ if !self.ready.load(Ordering::Relaxed) => {
                (503, "503 Service Unavailable: starting".into())
            }
            "/v1-k3s/apiservers" if server || agent => match self.servers() {
                Ok(servers) => (200, json!(servers).to_string()),
                Err(error) => (500, format!("{error:#}")),
            },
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

    fn etcd_address(&self) -> Result<&str> {
        ensure!(!system::held("member-list"));
        Etcd::at(&self.ip)?.members()?;
        Ok(&self.ip)
    }

    fn servers(&self) -> Result<Vec<SocketAddr>> {
        let nodes = self
            .api
            .list("/api/v1/nodes?labelSelector=node-role.kubernetes.io/control-plane")?;
        let ips = nodes
            .iter()
            .filter_map(|node| api::address(node)?.parse().ok());
        let ips = BTreeSet::from_iter(ips.chain([self.ip.parse()?]));
        Ok(ips
            .into_iter()
            .map(|ip| SocketAddr::new(ip, self.port))
            .collect())
    }

    pub fn welcome(&self, node: &Node) -> Result<Welcome> {
        node.check_password(&self.api)?;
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
            servers: self.servers()?,
        })
    }
}
