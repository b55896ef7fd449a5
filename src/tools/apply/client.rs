//! Reading and writing objects of any kind.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::sync::Mutex;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use crate::tools::watch::{Server, one_line};

pub const MANAGER: &str = "cozybake";
/// Owns nothing, as it never writes. So the API server prunes nothing from what it shows.
const PREVIEWER: &str = "cozybake-preview";
const APPLY: &str = "application/apply-patch+yaml";
const MERGE: &str = "application/merge-patch+json";
const IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// An answer that a second try would not change.
#[derive(Debug)]
pub struct Rejection(pub String);

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Rejection {}

pub struct Client {
    pub server: Server,
    /// By `apiVersion` and kind.
    kinds: Mutex<HashMap<(String, String), Kind>>,
}

#[derive(Clone)]
struct Kind {
    plural: String,
    has_namespaces: bool,
    honours_dry_run: bool,
}

pub struct Place {
    pub path: String,
    /// Cozystack's own API server carries out a dry run for real.
    pub honours_dry_run: bool,
}

impl Client {
    pub fn new(server: Server) -> Self {
        let kinds = Mutex::default();
        Self { server, kinds }
    }

    pub fn get(&self, path: &str) -> Result<Option<Value>> {
        self.server.get(path, &[])
    }

    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.server.list(path)
    }

    /// Nothing, while the cluster does not know the object's kind.
    pub fn locate(&self, object: &Value) -> Result<Option<Place>> {
        let version = text(&object["apiVersion"]);
        let Some(kind) = self.kind(version, text(&object["kind"]))? else {
            return Ok(None);
        };
        let mut path = root_of(version);
        if kind.has_namespaces {
            let namespace = object["metadata"]["namespace"].as_str();
            path += &format!("/namespaces/{}", escaped(namespace.unwrap_or("default")));
        }
        Ok(Some(Place {
            path: format!("{path}/{}/{}", kind.plural, escaped(name(object))),
            honours_dry_run: kind.honours_dry_run,
        }))
    }

    fn kind(&self, version: &str, name: &str) -> Result<Option<Kind>> {
        let key = (version.to_owned(), name.to_owned());
        let mut kinds = self.kinds.lock().expect("no holder panics");
        if let Some(kind) = kinds.get(&key) {
            return Ok(Some(kind.clone()));
        }
        let Some(discovery) = self.get(&root_of(version))? else {
            return Ok(None);
        };
        let honours_dry_run = !self.is_served_elsewhere(version)?;
        for resource in items(&discovery["resources"]) {
            let plural = text(&resource["name"]);
            if !plural.contains('/') {
                let kind = Kind {
                    plural: plural.into(),
                    has_namespaces: resource["namespaced"] == true,
                    honours_dry_run,
                };
                kinds.insert((version.into(), text(&resource["kind"]).into()), kind);
            }
        }
        Ok(kinds.get(&key).cloned())
    }

    fn is_served_elsewhere(&self, version: &str) -> Result<bool> {
        let Some((group, version)) = version.split_once('/') else {
            return Ok(false);
        };
        let name = escaped(&format!("{version}.{group}"));
        let service = self.get(&format!(
            "/apis/apiregistration.k8s.io/v1/apiservices/{name}"
        ))?;
        Ok(service.is_some_and(|service| service["spec"]["service"].is_object()))
    }

    /// The object as it would be with these fields, and the set of them. Only the API server knows
    /// the defaults, and how lists merge.
    pub fn preview(&self, path: &str, object: &Value) -> Result<(Value, Option<Value>)> {
        let query = format!("fieldManager={PREVIEWER}&force=true&dryRun=All");
        let result = self.patch(path, &query, APPLY, object)?;
        let entry = managers(&result).find(|entry| entry["manager"] == PREVIEWER);
        let set = entry.map(|entry| entry["fieldsV1"].clone());
        Ok((result, set))
    }

    /// Only for an object that is absent or wholly ours, as this prunes.
    pub fn put(&self, path: &str, object: &Value) -> Result<()> {
        let query = format!("fieldManager={MANAGER}");
        self.patch(path, &query, APPLY, object).map(drop)
    }

    /// Fails if the object has changed since `seen`.
    pub fn merge(&self, path: &str, seen: &Value, mut patch: Value) -> Result<()> {
        patch["metadata"]["resourceVersion"] = seen["metadata"]["resourceVersion"].clone();
        let query = format!("fieldManager={MANAGER}&fieldValidation=Strict");
        self.patch(path, &query, MERGE, &patch).map(drop)
    }

    /// The same.
    pub fn delete(&self, path: &str, seen: &Value) -> Result<()> {
        let version = &seen["metadata"]["resourceVersion"];
        let options = json!({"preconditions": {"resourceVersion": version}});
        self.send(Method::DELETE, path, "application/json", &options)
            .map(drop)
    }

    fn patch(&self, path: &str, query: &str, format: &str, body: &Value) -> Result<Value> {
        self.send(Method::PATCH, &format!("{path}?{query}"), format, body)
    }

    fn send(&self, method: Method, path: &str, format: &str, body: &Value) -> Result<Value> {
        let (status, answer) = self.server.send(method, path, format, body)?;
        if status.is_success() {
            return Ok(answer);
        }
        let said = answer["message"].as_str().unwrap_or(status.as_str());
        // The API server quotes the values that it refuses.
        let message = if path.contains("/secrets/") && status != StatusCode::NOT_FOUND {
            format!("{status}; the rest of the answer is not shown")
        } else {
            one_line(said)
        };
        // An object that does not fit its schema is answered as if the fault were the server's.
        let is_misfit = ["typed patch", "failed to convert"]
            .iter()
            .any(|words| said.contains(words));
        let is_final = is_misfit || matches!(status.as_u16(), 400 | 403 | 405 | 413 | 422);
        if is_final {
            return Err(Rejection(message).into());
        }
        anyhow::bail!(message)
    }
}

fn root_of(version: &str) -> String {
    match version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escaped(group), escaped(version)),
        None => format!("/api/{}", escaped(version)),
    }
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, IN_NAMES).to_string()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// Such as `IPAddressPool/cozy-metallb/cozystack`.
pub fn title(object: &Value) -> String {
    let kind = text(&object["kind"]);
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{kind}/{namespace}/{}", name(object)),
        None => format!("{kind}/{}", name(object)),
    }
}

pub fn managers(object: &Value) -> impl Iterator<Item = &Value> {
    items(&object["metadata"]["managedFields"]).iter()
}
