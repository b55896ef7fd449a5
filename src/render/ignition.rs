//! A plan as an Ignition config. Spec 3.3 suits every system that we know.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ignition_config::v3_3 as spec;
use percent_encoding::percent_encode;

use super::Form;
use crate::plan::ignition_syntax::{ESCAPED, is_unit_name, to_json};
use crate::plan::{Content, File, Plan, Replacement, UNIT_FOLDER};

pub(super) fn write(plan: &Plan, form: Form) -> Result<Vec<u8>> {
    match &plan.ignition.replacement {
        Some(replacement) => Ok(to_json(&pointer_to(replacement))),
        None => Ok(to_json(&config(plan, form)?)),
    }
}

fn pointer_to(replacement: &Replacement) -> spec::Config {
    let replace = spec::Resource {
        source: Some(replacement.url.clone()),
        verification: Some(spec::Verification {
            hash: Some(format!("sha256-{}", replacement.sha256)),
        }),
        ..Default::default()
    };
    let mut config = spec::Config::default();
    config.ignition.config = Some(spec::IgnitionConfig {
        replace: Some(replace),
        merge: None,
    });
    config.ignition.proxy =
        replacement
            .proxy
            .clone()
            .map(|[http, https, exceptions]| spec::Proxy {
                http_proxy: Some(http),
                https_proxy: Some(https),
                no_proxy: Some(
                    exceptions
                        .split(',')
                        .map(|name| Some(name.into()))
                        .collect(),
                ),
            });
    // As one bundle, since Ignition refuses a certificate that is listed twice.
    let bundle: Vec<u8> = replacement
        .certificates
        .iter()
        .flat_map(|content| content.bytes.clone())
        .collect();
    if !bundle.is_empty() {
        let certificate_authorities = Some(vec![resource(&Content::new(bundle), false)]);
        config.ignition.security = Some(spec::Security {
            tls: Some(spec::SecurityTls {
                certificate_authorities,
            }),
        });
    }
    config
}

pub(super) fn wrap(gzipped: &[u8]) -> Vec<u8> {
    let mut stub = spec::Config::default();
    stub.ignition.config = Some(spec::IgnitionConfig {
        replace: Some(compressed(gzipped)),
        merge: None,
    });
    to_json(&stub)
}

fn config(plan: &Plan, form: Form) -> Result<spec::Config> {
    let hostname = plan
        .hostname
        .as_ref()
        .map(|name| File::public(format!("{name}\n")));
    let all = hostname.iter().map(|file| ("/etc/hostname", file));
    let (mut files, mut units) = (Vec::new(), Vec::new());
    for (path, file) in all.chain(plan.files.iter().map(|(path, file)| (path.as_str(), file))) {
        ensure!(
            path.starts_with('/') && file.mode <= 0o777,
            "Ignition cannot write {path} with mode {:o}",
            file.mode
        );
        match as_unit(path, file) {
            Some(unit) => units.push(unit),
            None => files.push(spec::File {
                contents: Some(resource(
                    &file.content,
                    file.compresses_alone && form == Form::ProgramCompressed,
                )),
                mode: if file.mode == 0o644 {
                    None
                } else {
                    Some(file.mode.into())
                },
                // Ignition stops the boot at a file that exists, and we cannot know what an image
                // holds.
                overwrite: Some(true),
                ..spec::File::new(path.into())
            }),
        }
    }
    for name in &plan.enabled_units {
        match units.iter_mut().find(|unit| unit.name == *name) {
            Some(unit) => unit.enabled = Some(true),
            None => units.push(spec::Unit {
                enabled: Some(true),
                ..spec::Unit::new(name.clone())
            }),
        }
    }
    let parts = &plan.ignition;
    let to_null = |path: &String| spec::Link {
        target: Some("/dev/null".into()),
        overwrite: Some(true),
        ..spec::Link::new(path.clone())
    };
    let links = unless_empty(parts.masked.iter().map(to_null).collect());
    let user = |keys| spec::User {
        ssh_authorized_keys: Some(keys),
        ..spec::User::new(parts.user.clone())
    };
    // Ignition refuses a key that is listed twice.
    let (mut keys, mut seen) = (plan.ssh_keys.clone(), HashSet::new());
    keys.retain(|key| seen.insert(key.clone()));
    let mut config = spec::Config {
        passwd: unless_empty(keys).map(|keys| spec::Passwd {
            users: Some(vec![user(keys)]),
            groups: None,
        }),
        storage: Some(spec::Storage {
            files: Some(files),
            links,
            ..Default::default()
        }),
        systemd: Some(spec::Systemd { units: Some(units) }),
        ..Default::default()
    };
    let merge = unless_empty(
        parts
            .merged
            .iter()
            .map(|content| resource(content, false))
            .collect(),
    );
    config.ignition.config = merge.map(|merge| spec::IgnitionConfig {
        merge: Some(merge),
        replace: None,
    });
    Ok(config)
}

/// Ignition writes units with mode 0644, and takes an empty one for absent.
fn as_unit(path: &str, file: &File) -> Option<spec::Unit> {
    let name = path
        .strip_prefix(UNIT_FOLDER)?
        .strip_prefix('/')
        .filter(|name| is_unit_name(name))?;
    let text = str::from_utf8(&file.content.bytes)
        .ok()
        .filter(|text| file.mode == 0o644 && !text.is_empty())?;
    Some(spec::Unit {
        contents: Some(text.into()),
        ..spec::Unit::new(name.into())
    })
}

fn resource(content: &Content, is_compressed: bool) -> spec::Resource {
    let source = match str::from_utf8(&content.bytes) {
        _ if is_compressed => return compressed(content.gzipped()),
        Ok(_) => format!("data:,{}", percent_encode(&content.bytes, ESCAPED)),
        Err(_) => in_base64(&content.bytes),
    };
    spec::Resource {
        source: Some(source),
        ..Default::default()
    }
}

fn compressed(gzipped: &[u8]) -> spec::Resource {
    spec::Resource {
        source: Some(in_base64(gzipped)),
        compression: Some("gzip".into()),
        ..Default::default()
    }
}

fn in_base64(bytes: &[u8]) -> String {
    format!("data:;base64,{}", BASE64_STANDARD.encode(bytes))
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    if items.is_empty() { None } else { Some(items) }
}
