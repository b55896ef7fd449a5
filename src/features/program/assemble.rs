//! Joins files of `scripts/node/` into one bash program.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::prune::{paragraphs, prune};
use super::shorten::{with_short_names, without_layout};
use crate::engine;
use crate::plan::Content;

/// What any program with stages starts with.
const BASE: [&str; 5] = ["core", "messages", "network-remedy", "steps", "status"];
const INSTALL_STAGE: [&str; 5] = [
    "preflight",
    "repositories",
    "download",
    "artifacts",
    "install",
];
const HOST_STAGE: [&str; 6] = [
    "kernel",
    "lvm",
    "storage-services",
    "network-managers",
    "firewall",
    "host",
];
const FIRST_LINE: &str = "#!/bin/bash\n";

/// `status` lists the stages in the order of their parts, and hooks run in that of `optional`.
pub fn node_program(engine: &[&str], optional: &[&str]) -> Arc<Content> {
    program(&[engine, &INSTALL_STAGE, &HOST_STAGE, &["cluster"], optional].concat())
}

pub fn loader(optional: &[&str]) -> Arc<Content> {
    program(&[&["download"], optional].concat())
}

/// These parts, between the base and the entry point.
fn program(parts: &[&str]) -> Arc<Content> {
    // Thousands of nodes share a few programs.
    static MADE: Mutex<BTreeMap<String, Arc<Content>>> = Mutex::new(BTreeMap::new());
    let mut made = MADE.lock().expect("no panic while it is held");
    made.entry(parts.join(" "))
        .or_insert_with(|| assemble(&[&BASE[..], parts, &["main"]].concat()))
        .clone()
}

fn assemble(parts: &[&str]) -> Arc<Content> {
    let source = parts
        .iter()
        .map(|name| engine::script(name))
        .collect::<Vec<_>>()
        .join("\n");
    // Every program is kept until the process ends, and its shorter spellings are made from these.
    let called: &[_] = prune(paragraphs(source.leak())).leak();
    let as_written = called
        .iter()
        .map(|paragraph| paragraph.text)
        .collect::<Vec<_>>()
        .join("\n");

    let shortest = || Content::new(FIRST_LINE.to_owned() + &with_short_names(called));
    let shorter =
        move || Content::with_shorter(FIRST_LINE.to_owned() + &without_layout(called), shortest);
    Content::with_shorter(FIRST_LINE.to_owned() + &as_written, shorter)
}
