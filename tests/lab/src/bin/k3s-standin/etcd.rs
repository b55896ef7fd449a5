//! The real etcd: founding, joining as a learner, and the membership calls, through its JSON
//! gateway. Members call each other in mutual TLS, as in k3s; clients use plain HTTP.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Client;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::parts::Parts;
use crate::pki::{Authority, TLS};
use crate::system;

pub const DATA: &str = "/var/lib/rancher/k3s/server/db/etcd";
/// Where a server keeps its data when it was told neither to found nor to join. k3s uses SQLite for
/// that.
pub const SQLITE: &str = "/var/lib/rancher/k3s/server/db/state.db";
/// Exists from joining until promotion.
pub const LEARNER: &str = "/var/lib/rancher/k3s/server/db/etcd/learner";
const TOMBSTONE: &str = "/var/lib/rancher/k3s/server/db/etcd/tombstone";
const NAME: &str = "/var/lib/rancher/k3s/server/db/etcd/name";

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Member {
    #[serde(rename = "ID")]
    id: String,
    name: String,
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
    #[serde(rename = "isLearner")]
    learner: bool,
}

pub fn has_data(folder: &str) -> bool {
    system::exists(&format!("{folder}/member/wal"))
}

/// Marks the data of a member that was removed from its cluster.
pub fn write_tombstone() -> Result<()> {
    system::write(TOMBSTONE, "")
}

pub fn honour_tombstone() -> Result<()> {
    if system::exists(TOMBSTONE) {
        system::log(
            "info",
            "tombstone file has been detected, removing data dir to rejoin the cluster",
        );
        fs::rename(DATA, format!("{DATA}-old-{}", system::random_hex(4)))?;
    }
    Ok(())
}

pub fn member_name(node: &str) -> Result<String> {
    system::read_or_make(NAME, || format!("{node}-{}", system::random_hex(4)))
}

pub fn new_member_name(node: &str) -> Result<String> {
    fs::remove_file(NAME).ok();
    member_name(node)
}

pub fn peer_url(ip: &str) -> String {
    format!("https://{ip}:2380")
}

/// Starts a member. `peers` is the cluster it was added to; without it, a member that has no data
/// founds one.
pub fn start(
    parts: &mut Parts,
    folder: &str,
    name: &str,
    ip: &str,
    peers: Option<String>,
) -> Result<()> {
    parts.start("etcd", arguments(folder, name, ip, peers)?)
}

/// Starts a member that forgets all others.
pub fn start_alone(parts: &mut Parts, name: &str, ip: &str) -> Result<()> {
    let mut args = arguments(DATA, name, ip, None)?;
    args.push("--force-new-cluster".into());
    parts.start("etcd", args)
}

fn arguments(folder: &str, name: &str, ip: &str, peers: Option<String>) -> Result<Vec<String>> {
    let state = if peers.is_some() { "existing" } else { "new" };
    let url = peer_url(ip);
    let leaf = Authority::open("etcd/peer-ca")?.etcd_peer(ip)?;
    let leaf_file = format!("{TLS}/etcd/peer-server-client");
    system::write(&format!("{leaf_file}.crt"), &leaf.certificate)?;
    system::write(&format!("{leaf_file}.key"), &leaf.key)?;
    let args = [
        format!("--peer-cert-file={leaf_file}.crt"),
        format!("--peer-key-file={leaf_file}.key"),
        format!("--peer-trusted-ca-file={TLS}/etcd/peer-ca.crt"),
        format!("--name={name}"),
        format!("--data-dir={folder}"),
        format!("--listen-peer-urls={url}"),
        format!("--initial-advertise-peer-urls={url}"),
        format!("--listen-client-urls=http://{ip}:2379,http://127.0.0.1:2379"),
        format!("--advertise-client-urls=http://{ip}:2379"),
        format!(
            "--initial-cluster={}",
            peers.unwrap_or(format!("{name}={url}"))
        ),
        format!("--initial-cluster-state={state}"),
        format!("--initial-cluster-token={name}"),
    ];
    let fixed = [
        "--peer-client-cert-auth",
        "--pre-vote",
        "--heartbeat-interval=500",
        "--election-timeout=5000",
        "--logger=zap",
    ];
    Ok(args.into_iter().chain(fixed.map(String::from)).collect())
}

pub struct Etcd {
    client: Client,
    url: String,
}

impl Etcd {
    pub fn at(ip: &str) -> Result<Self> {
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(15))
            .build()?;
        Ok(Self {
            client,
            url: format!("http://{ip}:2379/v3"),
        })
    }

    fn call(&self, path: &str, body: Value) -> Result<Value> {
        let mut answer: Value = self
            .client
            .post(format!("{}/{path}", self.url))
            .json(&body)
            .send()?
            .json()?;
        match answer["message"].take() {
            Value::String(message) => bail!(message),
            _ => Ok(answer),
        }
    }

    pub fn members(&self) -> Result<Vec<Member>> {
        Ok(serde_json::from_value(
            self.call("cluster/member/list", json!({}))?["members"].take(),
        )?)
    }

    /// Fails on a learner and without a quorum.
    pub fn check(&self) -> Result<()> {
        self.call("kv/range", json!({"key": "AA=="})).map(drop)
    }

    pub fn put(&self, key: &str, value: &str) -> Result<()> {
        let [key, value] = [key, value].map(|text| BASE64_STANDARD.encode(text));
        self.call("kv/put", json!({"key": key, "value": value}))
            .map(drop)
    }

    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let answer = self.call("kv/range", json!({"key": BASE64_STANDARD.encode(key)}))?;
        let value = answer["kvs"][0]["value"].as_str();
        Ok(value.map(|text| BASE64_STANDARD.decode(text)).transpose()?)
    }

    pub fn is_leader(&self) -> Result<bool> {
        let status = self.call("maintenance/status", json!({}))?;
        Ok(status["leader"] == status["header"]["member_id"])
    }

    /// Adds this server as a learner, waiting its turn, and returns the cluster as `start` takes
    /// it.
    pub fn join(&self, node: &str, name: &str, ip: &str) -> Result<String> {
        let url = peer_url(ip);
        loop {
            let mut members = self
                .members()
                .context("failed to get member list from etcd cluster")?;
            for member in &mut members {
                // A member has no name until it has started; at our address, it is us.
                if member.name.is_empty() && member.peer_urls.contains(&url) {
                    member.name = name.into();
                }
                if member.name != name
                    && member
                        .name
                        .rsplit_once('-')
                        .is_some_and(|(other, _)| other == node)
                {
                    fs::remove_file(NAME)?;
                    bail!("duplicate node name found, please use a unique name for this node");
                }
            }
            if members.iter().any(|member| member.name == name) {
                let peers = members
                    .iter()
                    .map(|member| format!("{}={}", member.name, member.peer_urls[0]));
                return Ok(peers.collect::<Vec<_>>().join(","));
            }
            match self.call(
                "cluster/member/add",
                json!({"peerURLs": [url], "isLearner": true}),
            ) {
                Ok(_) => system::log(
                    "info",
                    format!("Adding member {name}={url} to etcd cluster"),
                ),
                Err(error)
                    if ["too many learner", "unhealthy cluster"]
                        .iter()
                        .any(|busy| error.to_string().contains(busy)) =>
                {
                    system::log(
                        "info",
                        format!(
                            "Waiting for other members to finish joining etcd cluster: {error}"
                        ),
                    );
                    sleep(Duration::from_secs(1));
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub fn promote_learners(&self) -> Result<()> {
        for member in self.members()?.iter().filter(|member| member.learner) {
            // etcd refuses until the learner has caught up.
            if self
                .call("cluster/member/promote", json!({"ID": member.id}))
                .is_ok()
            {
                system::log("info", format!("Promoted learner {}", member.name));
            }
        }
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        for member in self.members()?.iter().filter(|member| member.name == name) {
            system::log(
                "info",
                format!("Removing name={name} id={} from etcd", member.id),
            );
            self.call("cluster/member/remove", json!({"ID": member.id}))?;
        }
        Ok(())
    }
}
