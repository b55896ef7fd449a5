//! The user's own Ignition configs. Ignition merges them at boot, where a mistake ends in an
//! emergency shell, and the crate knows only their types. So the rules that people break are
//! checked here.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use ignition_config::{v3_0, v3_1, v3_2, v3_3, v3_4, v3_5, v3_6};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::ignition_syntax::{is_unit_name, read_data_url, to_json};
use super::{Content, UNIT_FOLDER};
use crate::base::findings::{Findings, unless_secret};
use crate::base::values::{SshKey, check_user_name, is_plain_path};
use crate::base::yaml::{Document, Node, Report};

pub struct UserConfig {
    pub document: Document,
    /// The same on one line.
    pub json: Arc<Content>,
    pub claims: Vec<Claim>,
}

/// A path that a config creates, replaces or changes.
pub struct Claim {
    pub path: String,
    /// The dotted path of the entry.
    pub at: String,
    /// It adds to the end of a file, which may well be ours.
    pub only_appends: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Link,
}

impl UserConfig {
    pub fn read(path: &Path) -> Result<Self, Findings> {
        let document = Document::read(path)?;
        let mut config = typed(&document)?;
        let mut report = Report::new(&document);
        check_users(&mut config, &mut report);
        let mut claims = storage(&document.root, &mut report);
        claims.extend(units(&document.root, &mut report));
        let mut seen = BTreeSet::new();
        for claim in claims.iter().filter(|claim| !seen.insert(&claim.path)) {
            report.error(
                &claim.at,
                format!("{} is written twice", unless_secret(&claim.path)),
                "keep one entry for a path",
            );
        }
        report.findings.into_result()?;
        Ok(Self {
            document,
            json: Content::new(to_json(&config)),
            claims,
        })
    }

    /// Each with the dotted path of its entry.
    pub fn users(&self) -> impl Iterator<Item = (String, &Node)> {
        list(&self.document.root, "passwd", "users")
    }

    /// The text of each unit, drop-in and file that it holds itself, with its dotted path.
    pub fn texts(&self) -> Vec<(String, String)> {
        let (root, mut texts) = (&self.document.root, Vec::new());
        for (at, unit) in list(root, "systemd", "units") {
            for (at, part) in items(Some(unit), &at, "dropins").chain([(at.clone(), unit)]) {
                texts.extend(text(part, "contents").map(|text| (at, text.to_owned())));
            }
        }
        for (at, file) in list(root, "storage", "files") {
            for (at, resource) in resources(file, &at) {
                let source = text(resource, "source").unwrap_or_default();
                let bytes = read_data_url(source).unwrap_or(source.into());
                texts.push((at, String::from_utf8_lossy(&bytes).into()));
            }
        }
        texts
    }

    /// Whether it mounts a filesystem that holds `path`.
    pub fn mounts(&self, path: &str) -> bool {
        let mut folders = list(&self.document.root, "storage", "filesystems")
            .filter_map(|(_, entry)| text(entry, "path"));
        folders.any(|folder| folder != "/" && Path::new(path).starts_with(folder))
    }
}

fn typed(document: &Document) -> Result<Json, Findings> {
    fn decoded<Config: DeserializeOwned + Serialize>(
        document: &Document,
    ) -> Result<Json, Findings> {
        document
            .decode::<Config>()
            .map(|config| serde_json::json!(config))
    }
    if document.root.get("variant").is_some() {
        return Err(document.refuse(
            "variant",
            "this is a Butane file",
            "name what `butane --strict` makes of it",
        ));
    }
    match document
        .root
        .get("ignition")
        .and_then(|section| text(section, "version"))
    {
        Some("3.0.0") => decoded::<v3_0::Config>(document),
        Some("3.1.0") => decoded::<v3_1::Config>(document),
        Some("3.2.0") => decoded::<v3_2::Config>(document),
        Some("3.3.0") => decoded::<v3_3::Config>(document),
        Some("3.4.0") => decoded::<v3_4::Config>(document),
        Some("3.5.0") => decoded::<v3_5::Config>(document),
        Some("3.6.0") => decoded::<v3_6::Config>(document),
        _ => Err(document.refuse(
            "ignition.version",
            "this is not an Ignition config of spec 3.0.0 to 3.6.0",
            r#"start it with {"ignition": {"version": "3.3.0"}"#,
        )),
    }
}

fn text<'a>(entry: &'a Node, key: &str) -> Option<&'a str> {
    entry.get(key)?.text_unless_null()
}

fn items<'a>(
    parent: Option<&'a Node>,
    at: &str,
    key: &str,
) -> impl Iterator<Item = (String, &'a Node)> + use<'a> {
    let (at, items) = (
        format!("{at}.{key}"),
        parent
            .and_then(|parent| parent.get(key))
            .map_or(&[][..], Node::items),
    );
    items
        .iter()
        .enumerate()
        .map(move |(index, item)| (format!("{at}.{index}"), item))
}

fn list<'a>(
    root: &'a Node,
    section: &str,
    key: &str,
) -> impl Iterator<Item = (String, &'a Node)> + use<'a> {
    items(root.get(section), section, key)
}

/// It mends the keys that can be mended.
fn check_users(config: &mut Json, report: &mut Report) {
    let users = config
        .pointer_mut("/passwd/users")
        .and_then(Json::as_array_mut);
    for (number, user) in users.into_iter().flatten().enumerate() {
        let name = user["name"].as_str().unwrap_or_default();
        report.accept(format!("passwd.users.{number}.name"), check_user_name(name));
        let keys = user
            .get_mut("sshAuthorizedKeys")
            .and_then(Json::as_array_mut);
        let mut seen = BTreeSet::new();
        for (index, key) in keys.into_iter().flatten().enumerate() {
            let at = format!("passwd.users.{number}.sshAuthorizedKeys.{index}");
            let mended = SshKey::mended_lines(key.as_str().unwrap_or_default());
            // An entry that is only a comment stays as it is.
            let Some(mended) = report.accept(&at, mended).filter(|text| !text.is_empty()) else {
                continue;
            };
            if !seen.insert(mended.clone()) {
                report.error(
                    at,
                    "Ignition refuses a key that is listed twice",
                    "keep one",
                );
            }
            *key = mended.into();
        }
    }
}

/// Where a file's content comes from.
fn resources<'a>(file: &'a Node, at: &str) -> impl Iterator<Item = (String, &'a Node)> + use<'a> {
    let contents = file
        .get("contents")
        .map(|contents| (format!("{at}.contents"), contents));
    contents.into_iter().chain(items(Some(file), at, "append"))
}

fn storage(root: &Node, report: &mut Report) -> Vec<Claim> {
    let mut claims = Vec::new();
    for (key, kind) in [
        ("files", Kind::File),
        ("directories", Kind::Folder),
        ("links", Kind::Link),
    ] {
        for (at, entry) in list(root, "storage", key) {
            let path = text(entry, "path").unwrap_or_default();
            if !is_plain_path(path) {
                let message = format!("{} is not a plain absolute path", unless_secret(path));
                report.error(format!("{at}.path"), message, "write it like /etc/motd");
                continue;
            }
            check_mode(entry, &at, report);
            let source = entry
                .get("contents")
                .and_then(|contents| text(contents, "source"));
            if kind == Kind::File && source.is_none() && text(entry, "overwrite") == Some("true") {
                report.error(
                    format!("{at}.overwrite"),
                    "`overwrite` needs `contents.source`",
                    "add it, or remove this",
                );
            }
            if kind == Kind::Link && text(entry, "target").is_none() {
                report.error(&at, "this link has no `target`", "add one");
            }
            for (at, resource) in resources(entry, &at) {
                check_source(resource, &at, report);
            }
            let only_appends = source.is_none()
                && entry.get("append").is_some()
                && text(entry, "mode").is_none()
                && !path.starts_with(UNIT_FOLDER);
            claims.push(Claim {
                path: path.into(),
                at: format!("{at}.path"),
                only_appends,
                kind,
            });
        }
    }
    claims
}

fn check_mode(entry: &Node, at: &str, report: &mut Report) {
    let Some(written) = text(entry, "mode") else {
        return;
    };
    let mode: i64 = written.parse().unwrap_or(-1);
    // Read as decimal, these have the sticky bit, or let the group write what the owner may only
    // read.
    let looks_octal =
        matches!(mode, 400 | 440 | 444 | 500 | 512..=777) || (mode > 0 && written.starts_with('0'));
    let at = format!("{at}.mode");
    match u32::from_str_radix(written, 8) {
        Ok(meant) if looks_octal => {
            report.error(
                at,
                format!("Ignition reads the mode {written} as decimal"),
                format!("write {meant}"),
            );
        }
        _ if !(0..=0o7777).contains(&mode) => report.error(
            at,
            format!("{written} is not a mode"),
            "0644 is written 420",
        ),
        _ => {}
    }
}

fn check_source(resource: &Node, at: &str, report: &mut Report) {
    let Some(source) = text(resource, "source").filter(|source| !source.is_empty()) else {
        return;
    };
    let is_valid = match source.split_once(':') {
        Some(("data", _)) => read_data_url(source).is_some(),
        Some(("http" | "https" | "tftp" | "s3" | "gs" | "arn", _)) => true,
        _ => false,
    };
    if !is_valid {
        let hint = "use a URL such as https://example.com/file, or data:,percent%20encoded";
        report.error(
            format!("{at}.source"),
            "Ignition cannot read this source",
            hint,
        );
    }
}

fn units(root: &Node, report: &mut Report) -> Vec<Claim> {
    let (mut claims, mut names) = (Vec::new(), BTreeSet::new());
    for (at, unit) in list(root, "systemd", "units") {
        let (name, name_at) = (text(unit, "name").unwrap_or_default(), format!("{at}.name"));
        if !is_unit_name(name) {
            report.error(
                name_at,
                format!("{} is not a unit's name", unless_secret(name)),
                "write it like backup.service",
            );
            continue;
        } else if !names.insert(name) {
            report.error(
                name_at,
                format!("the unit {} is listed twice", unless_secret(name)),
                "join the two entries",
            );
            continue;
        }
        let turns_off =
            text(unit, "mask") == Some("true") || text(unit, "enabled") == Some("false");
        if text(unit, "contents").is_some() || turns_off {
            claims.push(Claim {
                path: format!("{UNIT_FOLDER}/{name}"),
                at: name_at,
                only_appends: false,
                kind: Kind::File,
            });
        }
        for (at, drop_in) in items(Some(unit), &at, "dropins") {
            let (file, at) = (
                text(drop_in, "name").unwrap_or_default(),
                format!("{at}.name"),
            );
            if !file.ends_with(".conf") {
                report.error(
                    &at,
                    format!("{} is not a drop-in's name", unless_secret(file)),
                    "end it with .conf",
                );
            }
            claims.push(Claim {
                path: format!("{UNIT_FOLDER}/{name}.d/{file}"),
                at,
                only_appends: false,
                kind: Kind::File,
            });
        }
    }
    claims
}
