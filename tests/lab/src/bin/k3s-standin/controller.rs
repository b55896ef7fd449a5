//! The loop that the etcd leader runs for the whole cluster: learners, and what goes with a Node.
//! Holding `promotion` keeps a new server half joined.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::api::{self, Api};
use crate::etcd::Etcd;
use crate::node::{self, MEMBER_ADDRESS, MEMBER_NAME};
use crate::system;

const REMOVE: &str = "etcd.k3s.cattle.io/remove";
const REMOVED: &str = "etcd.k3s.cattle.io/removed-node-name";

pub fn run(api: &Api, etcd: &Etcd) {
    loop {
        if let Err(error) = tick(api, etcd) {
            system::log("info", format!("stand-in controller: {error:#}"));
        }
        sleep(Duration::from_secs(2));
    }
}

fn tick(api: &Api, etcd: &Etcd) -> Result<()> {
    if !etcd.is_leader()? {
        return Ok(());
    }
    if !system::held("promotion") {
        etcd.promote_learners()?;
    }
    api.list("/api/v1/nodes")?
        .iter()
        .try_for_each(|node| sync_membership(api, etcd, node))
}

fn sync_membership(api: &Api, etcd: &Etcd, node: &Value) -> Result<()> {
    let path = node::path(api::name(node));
    let annotations = &node["metadata"]["annotations"];
    let annotate =
        |annotations: Value| api.merge(&path, json!({"metadata": {"annotations": annotations}}));
    let member = annotations[MEMBER_NAME].as_str();
    if node["metadata"]["deletionTimestamp"].is_string() {
        member.map_or(Ok(()), |member| etcd.remove(member))?;
        api.delete(&node::password_path(api::name(node)))?;
        return api.merge(&path, json!({"metadata": {"finalizers": null}}));
    }
    if node["metadata"]["finalizers"].is_null() {
        api.merge(
            &path,
            json!({"metadata": {"finalizers": ["wrangler.cattle.io/node"]}}),
        )?;
    }
    match (member, annotations[REMOVED].as_str()) {
        (Some(member), Some(removed)) if member != removed => {
            annotate(json!({REMOVE: "false", REMOVED: null}))
        }
        (Some(member), None) if annotations[REMOVE] == "true" => {
            etcd.remove(member)?;
            annotate(json!({REMOVED: member, MEMBER_NAME: null, MEMBER_ADDRESS: null}))
        }
        _ => Ok(()),
    }
}
