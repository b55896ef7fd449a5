//! Cozystack's Cilium policy, which keeps all but the cluster's nodes from etcd. The CNI's agent
//! enforces it with the iptables of its node.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::kinds::Object;
use crate::api::{self, Api, items};
use crate::system;

/// In the agent's pod, a root that has the node's /usr.
pub const HOST: &str = "/host";

fn policy() -> Object {
    let name = "restrict-system-components";
    Object::new("CiliumClusterwideNetworkPolicy", None, name)
}

/// With etcd's ports, and one for the rest.
pub fn install(api: &Api) -> Result<()> {
    let ports = ["2379", "2380", "3367"].map(|port| json!({"port": port}));
    let spec = json!({
        "nodeSelector": {"matchLabels": {}},
        "ingressDeny": [{"fromEntities": ["world"], "toPorts": [{"ports": ports}]}],
        "ingress": [{"fromEntities": ["world", "host", "cluster"]}],
    });
    policy().apply(api, spec)
}

/// To Cilium, a node is part of the world until its own agent has said this.
pub fn announce(api: &Api, node: &str) -> Result<()> {
    let object = Object::new("CiliumNode", None, node);
    match object.get(api)? {
        Some(_) => Ok(()),
        None => object.apply(api, json!({})),
    }
}

#[derive(Default)]
pub struct Firewall {
    rules: String,
}

impl Firewall {
    pub fn enforce(&mut self, api: &Api) -> Result<()> {
        let Some(policy) = policy().get(api)? else {
            return Ok(());
        };
        // No firewall of a node uses this chain, so none can overrule it.
        let mut rules = String::from("*mangle\n-F INPUT\n-A INPUT -i lo -j RETURN\n");
        let announced = api.list("/apis/cilium.io/v2/ciliumnodes")?;
        let announced: HashSet<_> = announced.iter().map(api::name).collect();
        for node in api.list("/api/v1/nodes")? {
            if let (true, Some(ip)) = (announced.contains(api::name(&node)), api::address(&node)) {
                rules += &format!("-A INPUT -s {ip} -j RETURN\n");
            }
        }
        for rule in items(&policy["spec"]["ingressDeny"]) {
            rules += &denials(rule);
        }
        rules += "COMMIT\n";
        if rules != self.rules {
            load(&rules)?;
            self.rules = rules;
        }
        Ok(())
    }
}

fn denials(rule: &Value) -> String {
    let mut sources: Vec<_> = items(&rule["fromCIDR"])
        .iter()
        .filter_map(Value::as_str)
        .filter(|range| !range.contains(':'))
        .collect();
    if items(&rule["fromEntities"]).contains(&json!("world")) {
        sources.push("0.0.0.0/0");
    }
    let ports = items(&rule["toPorts"])
        .iter()
        .flat_map(|entry| items(&entry["ports"]));
    let mut matches: Vec<_> = ports
        .filter_map(|port| Some(format!("-p tcp --dport {}", port["port"].as_str()?)))
        .collect();
    if matches.is_empty() {
        matches.push(String::new());
    }
    let mut lines = String::new();
    for source in sources {
        for port in &matches {
            lines += &format!("-A INPUT -s {source} {port} -j DROP\n");
        }
    }
    lines
}

fn load(rules: &str) -> Result<()> {
    for folder in ["lib", "lib64"] {
        let link = format!("{HOST}/{folder}");
        if !system::exists(&link) {
            symlink(format!("usr/{folder}"), link)?;
        }
    }
    system::write(&format!("{HOST}/rules"), rules)?;
    let restore = [
        HOST,
        "/usr/sbin/iptables-nft-restore",
        "--noflush",
        "/rules",
    ];
    system::run(Command::new("chroot").args(restore)).map(drop)
}
