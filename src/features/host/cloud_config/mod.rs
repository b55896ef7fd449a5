//! The user's own cloud-config files. They are merged here, because in cloud-init a later part
//! replaces an earlier one's lists.

mod merge_how;
mod power_state;
mod users;

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use serde_json::Value as Json;

use super::login;
use super::taken_paths::{self, NAMED_BY_NODE, TakenPaths, written_too};
use crate::base::findings::{Findings, Refusal, unless_secret};
use crate::base::input;
use crate::base::yaml::{self, Document, Map, Node, Report, Value, typed};
use crate::catalog::profile::Format;
use crate::cluster::Cluster;
use crate::features::draft::Draft;

const MODULES: &str = "remove it: it would replace the modules that start cozybake";
const OURS: [(&str, &str); 10] = [
    ("cloud_init_modules", MODULES),
    ("cloud_config_modules", MODULES),
    ("cloud_final_modules", MODULES),
    ("hostname", NAMED_BY_NODE),
    ("fqdn", NAMED_BY_NODE),
    ("preserve_hostname", NAMED_BY_NODE),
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

impl Merged {
    pub(super) fn lets_root_grow(&self) -> bool {
        let growpart = self.settings.get("growpart").unwrap_or(&Json::Null);
        growpart["mode"] != "off"
            && growpart["mode"] != false
            && self.settings.get("resize_rootfs") != Some(&Json::Bool(false))
    }

    pub fn calls_package_manager(&self) -> bool {
        let mut keys = super::proxy::PACKAGE_KEYS.iter();
        keys.any(|key| self.settings.contains_key(*key))
    }

    pub(super) fn gives_a_way_in(&self) -> bool {
        let mut written = self.documents.iter().flat_map(files);
        users::give_a_way_in(&self.settings) || written.any(|(_, path, _)| login::holds_keys(&path))
    }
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
        merge_how::take(&mut settings, &merged.settings, &mut own);
        users::check(&mut settings, &mut own);
        check_for_installers(cluster, &settings, &mut own);
        // A key with no value gives way to the other file's.
        settings.retain(|key, value| !value.is_null() || !merged.settings.contains_key(key));
        merged
            .settings
            .retain(|key, value| !value.is_null() || !settings.contains_key(key));
        for (at, path, _) in
            files(&document).filter(|(_, path, appends)| !appends && !paths.insert(path.clone()))
        {
            own.error(
                at,
                format!("{path} would be written twice"),
                "keep one, or add `append: true`",
            );
        }
        for clash in yaml::merge(&mut merged.settings, &settings) {
            let clash = typed::unmarked(&clash);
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
    check_whole(cluster, &merged, report);
    merged
}

/// The rules that several files may meet together. Each finding goes to the first that has its key.
fn check_whole(cluster: &Cluster, merged: &Merged, report: &mut Report) {
    let settings = &merged.settings;
    let report_on = |key| {
        let mut documents = merged.documents.iter();
        let first = documents.find(|document| document.root.get(key).is_some());
        first.map(Report::new)
    };
    if let Some(mut own) = report_on("power_state") {
        power_state::check(settings, &mut own);
        report.findings.extend(own.findings);
    }
    if let Some(mut own) = report_on("users")
        && !users::take_shared_keys(settings)
    {
        let hint = "list a user or `default`, or let root have them with `disable_root: false`";
        if users::has_shared_keys(settings) || !cluster.config.ssh_authorized_keys.is_empty() {
            own.error(
                "users",
                "with no users, `ssh_authorized_keys` have no account",
                hint,
            );
        } else {
            own.warn(
                "users",
                "with no users, keys that are given at launch have no account",
                hint,
            );
        }
        report.findings.extend(own.findings);
    }
}

fn check_for_installers(cluster: &Cluster, settings: &Map, report: &mut Report) {
    for key in ["bootcmd", "runcmd", "write_files"] {
        let items = settings.get(key).and_then(Json::as_array);
        for (index, item) in items.into_iter().flatten().enumerate() {
            let at = format!("{key}.{index}");
            taken_paths::check_for_installer(cluster, &item.to_string(), &at, report);
        }
    }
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
    settings.retain(|key, value| !(value.is_null() && is_list_of_ours(key)));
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
    for (index, _) in commands.filter(|(_, command)| {
        !(typed::is_text(command) || command.is_array() || command.is_null())
    }) {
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
        Value::List(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| as_cloud_init_reads(item, &child(&index.to_string()), report))
            .collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| {
                let at = child(key.text().unwrap_or_default());
                if let Some(refusal) = key.no_break_space() {
                    report.error(&at, refusal.message, refusal.hint);
                }
                (typed::key(key), as_cloud_init_reads(value, &at, report))
            })
            .collect(),
        _ => typed::scalar(node).unwrap_or_else(|| {
            let hint = "quote text that starts with `!`; for a file's content, drop the tag and use `encoding: b64`";
            report.error(at, yaml::tag_refusal().message, hint);
            Json::Null
        }),
    }
}

/// Of each entry of `write_files`: the place of its path, that path, and whether it only appends.
fn files(document: &Document) -> impl Iterator<Item = (String, String, bool)> {
    let files = document
        .root
        .get("write_files")
        .map_or(&[][..], Node::items);
    files.iter().enumerate().filter_map(|(index, file)| {
        let appends = file
            .get("append")
            .and_then(Node::text)
            .and_then(yaml::as_bool);
        let at = format!("write_files.{index}.path");
        Some((at, normal_path(file)?, appends == Some(true)))
    })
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

pub fn add(
    Draft {
        cluster,
        inputs,
        machine,
        plan,
        ..
    }: &mut Draft,
) -> Result<()> {
    let merged = &inputs.cloud_config;
    if plan.format != Format::CloudInit || merged.documents.is_empty() {
        return Ok(());
    }
    let taken = TakenPaths::of(cluster, machine);
    let mut findings = Findings::default();
    for document in &merged.documents {
        for (at, path, _) in files(document) {
            let hint = "use the cluster file's own setting, or a drop-in file beside it";
            let planned = plan
                .file_in_the_way(&path)
                .map(|ours| written_too(ours, hint));
            if let Some(clash) = planned.or(taken.against_file(&path)) {
                findings.extend(document.refuse(&at, clash.message, clash.hint));
            }
        }
    }
    findings.into_result()?;
    plan.cloud_config = merged.settings.clone();
    users::keep_default(
        &mut plan.cloud_config,
        &machine.profile,
        cluster.config.provider,
    );
    Ok(())
}
