//! Who wrote a field: cozybake, Cozystack or an admin.
//!
//! The API's `managedFields` say most of it. They do not show what was removed, and Cozystack's own
//! kinds have none. So `apply` also records what it has asked for: a field that differs although
//! the cluster file has not changed there was changed by somebody else.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::{Client, MANAGER, managers, text};
use super::field::{self, Field};
use super::wanted::{Share, Wanted};
use crate::config::secrets::Secrets;
use crate::tools::watch::RECORD as PROGRESS;

const RECORD: &str = "/api/v1/namespaces/kube-system/configmaps/cozybake-applied";
/// The last thing that Cozystack makes by itself.
const ROOT_TENANT: &str =
    "/apis/helm.toolkit.fluxcd.io/v2/namespaces/tenant-root/helmreleases/tenant-root";
const FIRST_SERVER: [&str; 3] = ["kubectl", "kubectl-patch", "kubectl-set"];
const COZYSTACK: [&str; 2] = ["cozystack-operator", "helm-controller"];

pub struct History<'a> {
    secrets: &'a Secrets,
    /// The first server's steps.
    steps: Value,
    /// When the platform came up, as the steps have no times. Such times sort as text.
    up_at: String,
    /// By title.
    pub asked: BTreeMap<String, Asked>,
    saved: BTreeMap<String, Asked>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub path: String,
    pub is_whole: bool,
    /// A keyed digest of each field with its value.
    fields: BTreeSet<String>,
}

impl<'a> History<'a> {
    pub fn read(client: &Client, secrets: &'a Secrets) -> Result<Self> {
        let mut progress = client.get(PROGRESS)?.unwrap_or_default();
        if progress["data"]["complete"].is_null() {
            bail!("the first server is still installing the platform; run `cozybake wait` first");
        }
        let tenant = client.get(ROOT_TENANT)?.unwrap_or_default();
        let asked: BTreeMap<_, _> = match client.get(RECORD)? {
            Some(record) => serde_json::from_str(text(&record["data"]["objects"]))
                .context("reading the ConfigMap kube-system/cozybake-applied")?,
            None => BTreeMap::new(),
        };
        Ok(Self {
            secrets,
            steps: progress["data"].take(),
            up_at: text(&tenant["metadata"]["creationTimestamp"]).into(),
            saved: asked.clone(),
            asked,
        })
    }

    /// Of an entry in an object's `managedFields`. The first server's kubectl made the object, or
    /// changed it before the platform was up. An admin's has the same names, and comes later.
    pub fn is_ours(&self, object: &Value, entry: &Value) -> bool {
        let (manager, time) = (text(&entry["manager"]), text(&entry["time"]));
        let made_it =
            manager == "kubectl" && time <= text(&object["metadata"]["creationTimestamp"]);
        manager == MANAGER || made_it || (FIRST_SERVER.contains(&manager) && time <= &*self.up_at)
    }

    fn has_applied(&self, wanted: &Wanted) -> bool {
        // cozybake 0.1.0 made the class `replicated` together with the others.
        let former = wanted.step.ends_with(".pools").then_some("30-storage.yaml");
        let mut steps = [&*wanted.step].into_iter().chain(former);
        steps.any(|step| self.steps.get(step).is_some())
    }

    /// For a field that differs: how it came to, if that was not by an edit of the cluster file.
    pub fn edit_of(&self, wanted: &Wanted, live: &Value, field: &Field) -> Option<String> {
        let was_asked = |object: &Value| {
            let asked = self.asked.get(&wanted.title);
            let digest = self.digest(object, &field.outside_lists());
            asked.is_some_and(|asked| asked.fields.contains(&digest))
        };
        if was_asked(live) {
            return None;
        }
        let owns = |entry: &&Value| field.get(live).is_some() && field.is_in(&entry["fieldsV1"]);
        let (ours, mut others): (Vec<_>, Vec<_>) = managers(live).filter(owns).partition(|entry| {
            // An admin may have made an object before the cluster file named it.
            entry["manager"] == MANAGER || (self.has_applied(wanted) && self.is_ours(live, entry))
        });
        others.retain(|entry| {
            let manager = text(&entry["manager"]);
            let is_chart = manager == "helm" && wanted.share != Share::Whole;
            !COZYSTACK.contains(&manager) && !is_chart
        });
        let named = others.first().map(|entry| {
            let (manager, time) = (text(&entry["manager"]), text(&entry["time"]));
            format!("{manager} changed it at {time}")
        });

        if was_asked(&wanted.object) {
            return named.or(Some("it was changed since the last `apply`".into()));
        }
        // Owners share a field only while they agree on its value.
        if !ours.is_empty() {
            return None;
        }
        let is_first_look = !self.asked.contains_key(&wanted.title);
        if is_first_look && wanted.share == Share::Keys && self.has_applied(wanted) {
            return named.or(Some(
                "it may have been changed since the first server set it".into(),
            ));
        }
        named
    }

    fn digest(&self, object: &Value, field: &Field) -> String {
        let value = field.get(object).unwrap_or(&Value::Null);
        self.secrets.derive("applied", &format!("{field}={value}"))[..10].into()
    }

    /// With every field but those that are still to be written.
    pub fn remember(&mut self, wanted: &Wanted, path: &str, unwritten: &[&Field]) {
        let mut fields = field::leaves(&wanted.object);
        fields.retain(|field| !unwritten.iter().any(|other| other.starts_with(field)));
        let asked = Asked {
            path: path.into(),
            is_whole: wanted.share == Share::Whole,
            fields: BTreeSet::from_iter(
                fields
                    .iter()
                    .map(|field| self.digest(&wanted.object, field)),
            ),
        };
        self.asked.insert(wanted.title.clone(), asked);
    }

    pub fn save(&mut self, client: &Client) -> Result<()> {
        if self.asked == self.saved {
            return Ok(());
        }
        let record = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "cozybake-applied"},
            "data": {"objects": serde_json::to_string(&self.asked)?},
        });
        client
            .put(RECORD, &record)
            .context("recording what was applied")?;
        self.saved.clone_from(&self.asked);
        Ok(())
    }
}
