//! Who a machine says it is, and what k3s adds to the Node that its kubelet makes.

use std::net::IpAddr;
use std::process::Command;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::Api;
use crate::config::Config;
use crate::remote::sha256;
use crate::system;

pub const VERSION: &str = "v1.36.2+k3s1";
pub const MEMBER_NAME: &str = "etcd.k3s.cattle.io/node-name";
pub const MEMBER_ADDRESS: &str = "etcd.k3s.cattle.io/node-address";
const PASSWORD: &str = "/etc/rancher/node/password";

#[derive(Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub ip: String,
    pub external_ips: Vec<String>,
    password: String,
}

impl Node {
    pub fn describe(config: &Config) -> Result<Self> {
        let hostname = system::read("/proc/sys/kernel/hostname")?;
        let mut name = config
            .get("node-name")
            .unwrap_or(hostname.trim())
            .to_lowercase();
        if config.enabled("with-node-id") {
            name = format!(
                "{name}-{}",
                system::read_or_make("/etc/rancher/node/id", || system::random_hex(4))?.trim()
            );
        }
        let ip = config
            .split("node-ip")
            .into_iter()
            .next()
            .map_or_else(default_route_address, Ok)?;
        ip.parse::<IpAddr>()
            .with_context(|| format!("invalid node-ip: invalid ip format '{ip}'"))?;
        Ok(Self {
            name,
            ip,
            external_ips: config.split("node-external-ip"),
            password: system::read_or_make(PASSWORD, || system::random_hex(16))?
                .trim()
                .into(),
        })
    }

    pub fn mark_as_server(&self, api: &Api, member: Option<&str>) -> Result<()> {
        let mut metadata = json!({"labels": {"node-role.kubernetes.io/control-plane": "true"}});
        if let Some(member) = member {
            metadata["labels"]["node-role.kubernetes.io/etcd"] = json!("true");
            metadata["annotations"] = json!({MEMBER_NAME: member, MEMBER_ADDRESS: self.ip});
        }
        api.merge(&path(&self.name), json!({"metadata": metadata}))
    }

    pub fn check_password(&self, api: &Api) -> Result<()> {
        let path = password_path(&self.name);
        let hash = BASE64_STANDARD.encode(sha256(&self.password));
        match api.get(&path)? {
            None => api.apply(
                &path,
                json!({"apiVersion": "v1", "kind": "Secret", "data": {"hash": hash}}),
            ),
            Some(secret) if secret["data"]["hash"] == hash => Ok(()),
            Some(_) => bail!(
                "Node password rejected, duplicate hostname or contents of '{PASSWORD}' may not match server node-passwd \
                 entry, try enabling a unique node name with the --with-node-id flag"
            ),
        }
    }
}

pub fn path(name: &str) -> String {
    format!("/api/v1/nodes/{name}")
}

pub fn password_path(name: &str) -> String {
    format!("/api/v1/namespaces/kube-system/secrets/{name}.node-password.k3s")
}

fn default_route_address() -> Result<String> {
    let ip = |args: &[&str]| -> Result<Value> {
        Ok(serde_json::from_slice(
            &Command::new("ip")
                .args(["-4", "-json"])
                .args(args)
                .output()?
                .stdout,
        )?)
    };
    let routes = ip(&["route", "show", "default"])?;
    let device = routes[0]["dev"]
        .as_str()
        .context(r#"no default routes found in "/proc/net/route""#)?;
    let addresses = ip(&["address", "show", "dev", device])?;
    Ok(addresses[0]["addr_info"][0]["local"]
        .as_str()
        .context("unable to select an IP from default routes")?
        .into())
}
