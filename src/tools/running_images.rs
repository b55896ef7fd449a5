//! The container images of a cluster that runs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::watch::Api;
use crate::base::values::{Endpoint, Image};
use crate::cluster::Cluster;
use crate::features::images;

/// Beside the pods, whatever could start one later.
const KINDS: [&str; 6] = [
    "/api/v1/pods",
    "/apis/apps/v1/daemonsets",
    "/apis/apps/v1/deployments",
    "/apis/apps/v1/statefulsets",
    "/apis/batch/v1/cronjobs",
    "/apis/batch/v1/jobs",
];
const PATIENCE: Duration = Duration::from_secs(600);

/// Only this is kept of each object, as a cluster may have very many.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Workload(Vec<Image>);

impl From<Value> for Workload {
    fn from(object: Value) -> Self {
        Self(images::in_object(&object))
    }
}

pub fn list(cluster: &Cluster, server: Option<&Endpoint>) -> Result<BTreeSet<Image>> {
    let server = Api::new(cluster, server, Instant::now() + PATIENCE)?.connect()?;
    let mut found = BTreeSet::new();
    for path in KINDS {
        for Workload(images) in server.list(path)? {
            found.extend(images);
        }
    }
    Ok(found)
}
