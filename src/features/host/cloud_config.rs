//! The user's own cloud-config files. They are merged here, because in cloud-init a later part
//! replaces an earlier one's lists.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::base::findings::{Findings, Refusal, unless_secret};
use crate::base::input;
use crate::base::yaml::{self, Document, Map, Node, Report, Value};
use crate::catalog::profile::Format;
use crate::cluster::Cluster;
use crate::features::draft::Draft;

const NAMES: &str = "remove it: each machine is named after its node";
const MODULES: &str = "remove it: it would replace the modules that start cozybake";
const OURS: [(&str, &str); 10] = [
    ("cloud_init_modules", MODULES),
    ("cloud_config_modules", MODULES),
    ("cloud_final_modules", MODULES),
    ("hostname", NAMES),
    ("fqdn", NAMES),
    ("preserve_hostname", NAMES),
    ("swap", "remove it: the kubelet needs swap off"),
    (
        "disable_ec2_metadata",
        "remove it: it also blocks DNS on OCI and GCP, and pods are kept from the metadata service already",
    ),
    (
        "network",
        "cloud-init ignores it in user-data; set the node's `network` instead",
    ),
    (
        "autoinstall",
        "remove it: cozybake writes the installer's answers",
    ),
];
const OTHER_KINDS: [&str; 7] = [
    "#!",
    "##template:",
    "#include",
    "#cloud-boothook",
    "#cloud-config-",
    "#part-handler",
    "content-type:",
];

#[derive(Default)]
pub struct Merged {
    settings: Map,
    documents: Vec<Document>,
}

pub fn read(cluster: &Cluster, report: &mut Report) -> Merged {
    let mut merged = Merged::default();
    let mut paths = HashSet::new();
    for (index, named) in cluster.config.cloud_config.iter().enumerate() {
        let path = cluster.path_of(named);
        let Some(text) = report.accept(format!("cloud_config.{index}"), read_cloud_config(&path))
        else {
            continue;
        };
        let Some(document) =
            report.include(Document::parse(Some(&path.display().to_string()), &text))
        else {
            continue;
        };
        let mut own = Report::new(&document);
        let mut settings = settings_of(&document, &mut own);
        // A key with no value gives way to the other file's.
        settings.retain(|key, value| !value.is_null() || !merged.settings.contains_key(key));
        merged
            .settings
            .retain(|key, value| !value.is_null() || !settings.contains_key(key));
        for (at, path) in written_paths(&document).filter(|(_, path)| !paths.insert(path.clone())) {
            own.error(
                at,
                format!("{path} would be written twice"),
                "keep one, or add `append: true`",
            );
        }
        for clash in yaml::merge(&mut merged.settings, &settings) {
            own.error(
                &clash,
                format!(
                    "an earlier cloud-config gives {} another value",
                    unless_secret(&clash)
                ),
                "keep one",
            );
        }
        report.findings.extend(own.findings);
        merged.documents.push(document);
    }
    if !merged.documents.is_empty()
        && cluster
            .profiles()
            .iter()
            .all(|profile| profile.format != Format::CloudInit)
    {
        report.error(
            "cloud_config",
            "no machine here runs cloud-init",
            "use `ignition`",
        );
    }
    // A list of users replaces the image's, and the cloud's SSH key would have no account.
    if let Some(Json::Array(users)) = merged.settings.get_mut("users") {
        users.retain(|user| user != "default");
        users.insert(0, "default".into());
    }
    merged
}

fn read_cloud_config(path: &Path) -> Result<String, Refusal> {
    let text = input::read_text(path)?;
    let first_line = text
        .trim_start()
        .lines()
        .next()
        .unwrap_or_default()
        .replace(' ', "")
        .to_lowercase();
    let hint = match OTHER_KINDS
        .iter()
        .find(|start| first_line.starts_with(**start))
    {
        None if first_line.is_empty() => "it is empty",
        None => return Ok(text),
        Some(&"#!") => {
            "it is a shell script: put it in `host.files`, and call it from a cloud-config's `runcmd`"
        }
        Some(&"##template:") => {
            "it is a Jinja template, which would also be applied to cozybake's own text: write the values out"
        }
        Some(_) => "give each `#cloud-config` part as a file of its own",
    };
    Err(Refusal::new(
        format!("{} is not a plain cloud-config", path.display()),
        hint,
    ))
}

fn settings_of(document: &Document, report: &mut Report) -> Map {
    let Json::Object(mut settings) = as_cloud_init_reads(&document.root, "", report) else {
        report.error(
            "",
            "a cloud-config is a map of settings",
            "write `key: value` lines",
        );
        return Map::new();
    };
    for (key, hint) in OURS.iter().filter(|(key, _)| settings.contains_key(*key)) {
        report.error(key, format!("`{key}` cannot be merged"), hint);
    }
    settings.retain(|key, value| {
        !(matches!(key.as_str(), "merge_how" | "merge_type")
            || value.is_null() && is_list_of_ours(key))
    });
    for (key, _) in settings
        .iter()
        .filter(|(key, value)| is_list_of_ours(key) && !value.is_array())
    {
        report.error(
            key,
            format!("`{key}` must be a list"),
            "start each item with `- `",
        );
    }
    // cloud-init would run no command at all.
    let commands = settings
        .get("runcmd")
        .and_then(Json::as_array)
        .into_iter()
        .flatten()
        .enumerate();
    for (index, _) in commands
        .filter(|(_, command)| !matches!(command, Json::String(_) | Json::Array(_) | Json::Null))
    {
        report.error(
            format!("runcmd.{index}"),
            "a command must be text, or a list of words",
            "put it in quotes",
        );
    }
    settings
}

fn is_list_of_ours(key: &str) -> bool {
    matches!(
        key,
        "runcmd" | "write_files" | "ssh_authorized_keys" | "users"
    )
}

fn as_cloud_init_reads(node: &Node, at: &str, report: &mut Report) -> Json {
    let child = |name: &str| {
        if at.is_empty() {
            name.to_owned()
        } else {
            format!("{at}.{name}")
        }
    };
    match &node.value {
        _ if node.is_null() => Json::Null,
        Value::Plain(text) => yaml::as_cloud_init_reads(text),
        Value::Text(text) => json!(&**text),
        Value::List(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| as_cloud_init_reads(item, &child(&index.to_string()), report))
            .collect(),
        Value::Map(entries) => {
            let names = entries
                .iter()
                .map(|(key, value)| (key.text().unwrap_or_default(), value));
            names
                .map(|(name, value)| (name, as_cloud_init_reads(value, &child(name), report)))
                .collect()
        }
        Value::Tagged(_) => {
            let hint = "quote text that starts with `!`; for a file's content, drop the tag and use `encoding: b64`";
            report.error(at, yaml::tag_refusal().message, hint);
            Json::Null
        }
    }
}

/// Each with its place in the document.
fn written_paths(document: &Document) -> impl Iterator<Item = (String, String)> {
    let files = document
        .root
        .get("write_files")
        .map_or(&[][..], Node::items)
        .iter()
        .enumerate();
    let replacing = files.filter(|(_, file)| {
        file.get("append")
            .and_then(Node::text)
            .and_then(yaml::as_bool)
            != Some(true)
    });
    replacing
        .filter_map(|(index, file)| Some((format!("write_files.{index}.path"), normal_path(file)?)))
}

/// As cloud-init resolves it: from the root, and without looking at the disk.
fn normal_path(file: &Node) -> Option<String> {
    let mut path = PathBuf::from("/");
    for part in Path::new(file.get("path")?.text()?).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::Normal(name) => path.push(name),
            _ => {}
        }
    }
    Some(path.display().to_string())
}

pub fn add(Draft { inputs, plan, .. }: &mut Draft) -> Result<()> {
    let merged = &inputs.cloud_config;
    if plan.format != Format::CloudInit {
        return Ok(());
    }
    let mut findings = Findings::default();
    for document in &merged.documents {
        for (index, file) in document
            .root
            .get("write_files")
            .map_or(&[][..], Node::items)
            .iter()
            .enumerate()
        {
            if let Some(path) = normal_path(file).filter(|path| plan.files.contains_key(path)) {
                let hint = "use the cluster file's own setting, or a drop-in file beside it";
                findings.extend(document.refuse(
                    &format!("write_files.{index}.path"),
                    format!("cozybake writes {path} too"),
                    hint,
                ));
            }
        }
    }
    findings.into_result()?;
    plan.cloud_config = merged.settings.clone();
    Ok(())
}
