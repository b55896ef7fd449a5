//! The objects that the first server would apply, read from its own plan.

use std::collections::HashMap;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::client::{self, Client, items, text};
use crate::base::input;
use crate::base::yaml::{self, Document, Map, Node, typed};
use crate::download::{Digest, Downloader};
use crate::engine::{FOUND_AT_BOOT, objects};
use crate::features::{self, platform::cozystack};
use crate::pipeline::Project;

pub const OPERATOR: &str = "Deployment/cozy-system/cozystack-operator";
pub const PACKAGE: &str = "Package/cozystack.cozystack-platform";
const FLUX: &str = "/apis/apps/v1/namespaces/cozy-fluxcd/deployments/flux";

pub struct Wanted {
    pub object: Value,
    pub title: String,
    pub share: Share,
    /// The first server's step that applies it.
    pub step: String,
}

/// How much of an object is cozybake's.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    Whole,
    /// Cozystack makes it, and cozybake sets some keys.
    Keys,
    /// The same, with variables in a list that only the API server can merge.
    Variables,
}

pub struct Platform {
    /// In the first server's order.
    pub objects: Vec<Wanted>,
    pub installer_values: Value,
}

impl Platform {
    /// `first_address` is the one that the first server has, if its file leaves that to it.
    pub fn of(project: &Project, client: &Client, first_address: &str) -> Result<Self> {
        let plan = features::plan(
            project,
            &project.inputs,
            project.founder(),
            features::Without::Nothing,
        )?;
        let own = |path: &str| {
            let text = String::from_utf8_lossy(&plan.files[path].content.bytes);
            parse(&text.replace(FOUND_AT_BOOT, first_address))
        };
        let installer_values = own(cozystack::INSTALLER_VALUES)?.remove(0);
        let mut all = Vec::new();
        for (path, file) in &plan.files {
            let Some(inside) = path.strip_prefix(&format!("{}/", cozystack::FOLDER)) else {
                continue;
            };
            let (step, manifest) = inside.split_once('/').unwrap_or((inside, ""));
            let bytes = String::from_utf8_lossy(&file.content.bytes);
            let objects = match manifest {
                "" => own(path)?,
                pointer if pointer.ends_with(".url") => download(&bytes)?,
                _ => parse(&bytes)?,
            };
            let share = if step.ends_with(".patch") {
                Share::Keys
            } else {
                Share::Whole
            };
            for object in objects {
                all.push(Wanted::new(object, share, step));
            }
            if step.ends_with(".proxy") {
                all.push(Wanted::new(flux_proxy(client)?, Share::Variables, step));
            }
        }
        all.extend(operator(&installer_values));
        Ok(Self {
            objects: without_repeats(all),
            installer_values,
        })
    }
}

impl Wanted {
    pub fn new(mut object: Value, share: Share, step: &str) -> Self {
        if let Some(keys) = object.as_object_mut() {
            keys.shift_remove("status");
        }
        if object["kind"] == "Secret" {
            encode_secret(&mut object);
        }
        Self {
            title: client::title(&object),
            object,
            share,
            step: step.into(),
        }
    }

    pub fn is_secret(&self) -> bool {
        self.object["kind"] == "Secret"
    }
}

/// As the API keeps it.
fn encode_secret(secret: &mut Value) {
    let clear = secret
        .as_object_mut()
        .and_then(|keys| keys.shift_remove("stringData"));
    for (key, value) in clear.iter().filter_map(Value::as_object).flatten() {
        if !secret["data"].is_object() {
            secret["data"] = json!({});
        }
        secret["data"][key] = match value {
            Value::String(text) => BASE64_STANDARD.encode(text).into(),
            wrong => wrong.clone(),
        };
    }
}

/// On the first server, the later of two whole objects replaces the earlier, and a patch adds to it.
fn without_repeats(all: Vec<Wanted>) -> Vec<Wanted> {
    let (mut kept, mut places) = (Vec::<Wanted>::new(), HashMap::new());
    for mut wanted in all {
        let key = (
            wanted.object["apiVersion"].to_string(),
            wanted.title.clone(),
        );
        let Some(&index) = places.get(&key) else {
            places.insert(key, kept.len());
            kept.push(wanted);
            continue;
        };
        let earlier: &mut Wanted = &mut kept[index];
        if earlier.share != Share::Whole || wanted.share != Share::Whole {
            let mut both = earlier.object.take();
            lay_over(&mut both, wanted.object, wanted.share);
            wanted.object = both;
        }
        *earlier = wanted;
    }
    kept
}

fn lay_over(base: &mut Value, top: Value, share: Share) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                lay_over(base.entry(key).or_insert(Value::Null), value, share);
            }
        }
        (Value::Array(base), Value::Array(top)) if share == Share::Variables => {
            for item in top {
                match base.iter_mut().find(|old| old["name"] == item["name"]) {
                    Some(old) => lay_over(old, item, share),
                    None => base.push(item),
                }
            }
        }
        (base, top) => *base = top,
    }
}

/// The chart gives the operator its address. Changing it in place needs no Helm and no registry.
fn operator(values: &Value) -> Option<Wanted> {
    let api = &values["cozystack"];
    let values = json!({"host": api["apiServerHost"], "port": api["apiServerPort"]});
    let object = objects::from_template("operator-api", values).pop()?;
    Some(Wanted::new(object, Share::Variables, "chart"))
}

/// What `scripts/node/flux-proxy.sh` has kubectl do.
fn flux_proxy(client: &Client) -> Result<Value> {
    let flux = client.get(FLUX)?.context("Flux is not installed")?;
    let variables = ["HTTP_PROXY", "HTTPS_PROXY"].map(
        |name| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": "proxy", "key": name}}}),
    );
    let containers = items(&flux["spec"]["template"]["spec"]["containers"]).iter();
    let containers = containers.map(|found| json!({"name": found["name"], "env": variables}));
    Ok(json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "flux", "namespace": "cozy-fluxcd"},
        "spec": {"template": {"spec": {"containers": Vec::from_iter(containers)}}},
    }))
}

fn download(pointer: &str) -> Result<Vec<Value>> {
    let (url, digest) = pointer.trim().split_once(' ').expect("we wrote both");
    let digest = Digest::from_hex(digest).expect("it is checked");
    let file = Downloader::new()?.fetch(url, &digest)?;
    parse(&input::read_text(&file)?)
}

fn parse(text_of_file: &str) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for document in Document::parse_all(None, text_of_file)? {
        let object = as_kubectl_reads(&document.root);
        if text(&object["kind"]).ends_with("List") && object["items"].is_array() {
            objects.extend_from_slice(items(&object["items"]));
        } else if object.is_object() {
            objects.push(object);
        }
    }
    Ok(objects)
}

/// YAML 1.1, without its dates and its base 60. A null would ask the API to remove its key.
fn as_kubectl_reads(node: &Node) -> Value {
    match &node.value {
        yaml::Value::List(_) => node.items().iter().map(as_kubectl_reads).collect(),
        yaml::Value::Map(_) => {
            let mut map = Map::new();
            for (key, value) in node.entries().iter().filter(|(_, value)| !value.is_null()) {
                let key = match as_kubectl_reads(key) {
                    Value::String(text) => text,
                    other => other.to_string(),
                };
                map.insert(key, as_kubectl_reads(value));
            }
            map.into()
        }
        yaml::Value::Plain(word) if ["y", "Y"].contains(&&**word) => true.into(),
        yaml::Value::Plain(word) if ["n", "N"].contains(&&**word) => false.into(),
        _ => match typed::scalar(node) {
            Some(value) if !value.is_string() && !node.text().unwrap_or("").contains(':') => value,
            _ => node.text().into(),
        },
    }
}

#[test]
fn a_manifest_means_what_it_does_to_kubectl() {
    let file = "kind: List\nitems:\n\
        - {mode: 0644, on: yes, short: y, quoted: 'y', time: 12:30, day: 2031-02-03, 80: ~, 443: 1.5}";
    let expected = json!({"mode": 420, "true": true, "short": true, "quoted": "y",
        "time": "12:30", "day": "2031-02-03", "443": 1.5});
    assert_eq!(parse(file).unwrap(), [expected]);
}
