//! Custom resources, with the small strict schemas of `kinds.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, condition};

#[derive(Deserialize)]
struct Kind {
    group: String,
    version: String,
    plural: String,
    scope: String,
    spec: Value,
}

static KINDS: LazyLock<BTreeMap<String, Kind>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("kinds.yaml")).expect("kinds.yaml"));

pub fn define(api: &Api, name: &str) -> Result<()> {
    let Kind {
        group,
        version,
        plural,
        scope,
        spec,
    } = &KINDS[name];
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": status}});
    let version = json!({"name": version, "served": true, "storage": true, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": group, "scope": scope, "names": {"kind": name, "plural": plural}, "versions": [version]});
    api.apply(
        &format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}"),
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}),
    )
}

/// One object of a kind in `kinds.yaml`.
pub struct Object {
    kind: &'static str,
    path: String,
}

impl Object {
    pub fn new(kind: &'static str, namespace: Option<&str>, name: &str) -> Self {
        let Kind {
            group,
            version,
            plural,
            ..
        } = &KINDS[kind];
        let namespace = namespace
            .map(|namespace| format!("/namespaces/{namespace}"))
            .unwrap_or_default();
        Self {
            kind,
            path: format!("/apis/{group}/{version}{namespace}/{plural}/{name}"),
        }
    }

    pub fn get(&self, api: &Api) -> Result<Option<Value>> {
        api.get(&self.path)
    }

    pub fn delete(&self, api: &Api) -> Result<()> {
        api.delete(&self.path)
    }

    pub fn apply(&self, api: &Api, spec: Value) -> Result<()> {
        let Kind { group, version, .. } = &KINDS[self.kind];
        api.apply(
            &self.path,
            json!({"apiVersion": format!("{group}/{version}"), "kind": self.kind, "spec": spec}),
        )
    }

    /// Cozystack's own API server keeps no `managedFields`. Nor does Kubernetes, once there are none.
    pub fn forget_managers(&self, api: &Api) -> Result<()> {
        api.merge(&self.path, json!({"metadata": {"managedFields": [{}]}}))
    }

    pub fn report(&self, api: &Api, ready: bool, reason: &str, message: &str) -> Result<()> {
        self.set_conditions(api, &[condition("Ready", ready, reason, message)])
    }

    pub fn set_conditions(&self, api: &Api, conditions: &[Value]) -> Result<()> {
        api.merge(
            &format!("{}/status", self.path),
            json!({"status": {"conditions": conditions}}),
        )
    }
}
