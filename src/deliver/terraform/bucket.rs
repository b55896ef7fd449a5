//! The module's own bucket of payloads: whether a folder has one, and what its objects are called.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::deliver::folder::{Added, Update};
use crate::pipeline;
use crate::render::Form;

/// The key of cluster.json that tells a folder with a bucket from one without.
const SUPERSEDED: &str = "superseded_payloads";

pub const FILE: &str = "payload.tf";

/// `previous` is the folder's cluster.json, if it has one.
pub fn is_wanted(cluster: &Cluster, previous: Option<&Value>, update: &Update) -> bool {
    let settings = &cluster.config.payload;
    if settings.url.is_some() || !cluster.config.provider.supports_bucket() {
        return false;
    }
    settings.bucket.unwrap_or_else(|| match previous {
        Some(previous) => previous[SUPERSEDED].is_array(),
        None => update.is_first() || update.is_listed(FILE),
    })
}

/// Adds each machine's object to cluster.json, and lists those of earlier runs, which the module
/// keeps.
pub fn describe(cluster: &Cluster, added: &[Added], previous: &Value, data: &mut Value) {
    let keys = previous[SUPERSEDED].as_array().into_iter().flatten();
    let retired: BTreeSet<_> = keys.filter_map(Value::as_str).collect();
    let mut superseded = retired.clone();
    for list in ["nodes", "groups"] {
        let machines = previous[list]
            .as_object()
            .into_iter()
            .flat_map(|machines| machines.values());
        superseded.extend(machines.filter_map(|machine| machine["payload"]["key"].as_str()));
    }
    for (machine, added) in cluster.machines.iter().zip(added) {
        let Some(digest) = &added.payload else {
            continue;
        };
        let list = if machine.is_group { "groups" } else { "nodes" };
        let stem = format!("{}/{}/{digest}", machine.role, machine.name);
        let key = match previous[list][machine.name.as_str()]["payload"]["key"].as_str() {
            Some(key) if key.starts_with(&stem) => key.to_owned(),
            _ => unused_key(&stem, &retired),
        };
        superseded.remove(key.as_str());
        data[list][machine.name.as_str()]["payload"] = json!({
            "key": key,
            "placeholder": pipeline::placeholder_url(digest),
            "gzip": added.form == Form::Gzip,
        });
    }
    data[SUPERSEDED] = json!(superseded);
}

/// A payload that comes back needs a new object: the old one is only a stub if it was superseded
/// before any `apply`.
fn unused_key(stem: &str, retired: &BTreeSet<&str>) -> String {
    let mut key = stem.to_owned();
    let mut number = 1;
    while retired.contains(key.as_str()) {
        number += 1;
        key = format!("{stem}-{number}");
    }
    key
}
