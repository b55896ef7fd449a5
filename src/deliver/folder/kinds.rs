//! What it would take to bring a running node to its changed file.

use std::path::Path;

use super::read_plain_file;
use crate::cluster::Machine;
use crate::deliver::read_back::{self, Contents};
use crate::features::aspects::{Aspect, Aspects, Changes};
use crate::features::payload;
use crate::pipeline::{NodeFiles, seed_files};

const KEY_TYPES: [&str; 3] = ["ssh-", "ecdsa-sha2-", "sk-"];

/// Nothing, if what is in the folder cannot be read back.
pub(super) fn changes(folder: &Path, machine: &Machine, new: &NodeFiles) -> Option<Changes> {
    let old_file = |name: &str| read_plain_file(&folder.join(machine.name.as_str()).join(name));
    let old_payload = |digest: &str| read_plain_file(&folder.join(payload::FOLDER).join(digest));
    let new_payload = |digest: &str| {
        let payload = new.payload.as_ref()?;
        (payload.sha256.as_str() == digest).then(|| payload.bytes.clone())
    };
    let old = aspects(&old_file(new.main.0)?, &old_payload)?;
    let mut changes = aspects(&new.main.1, &new_payload)?.changes_since(&old);

    let network_differs = seed_files::NAMES.iter().any(|name| {
        let new = new.seed_files.iter().find(|(other, _)| other == name);
        old_file(name).as_ref() != new.map(|(_, bytes)| bytes)
    });
    if network_differs && !changes.aspects.contains(&Aspect::Host) {
        changes.aspects.push(Aspect::Host);
    }
    if changes.aspects.is_empty() && changes.never.is_empty() {
        changes.aspects.push(Aspect::Program);
    }
    Some(changes)
}

/// Such as `never: network.pod_cidr; rebuild: SSH keys`.
pub(super) fn describe(changes: &Changes) -> String {
    let mut rebuilt = changes.aspects.clone();
    rebuilt.retain(|aspect| *aspect != Aspect::Platform);
    let mut kinds = Vec::new();
    if !changes.never.is_empty() {
        kinds.push(format!("never: {}", changes.never.join(", ")));
    }
    if !rebuilt.is_empty() {
        let names = Vec::from_iter(rebuilt.iter().map(ToString::to_string));
        kinds.push(format!("rebuild: {}", names.join(", ")));
    }
    if changes.aspects.contains(&Aspect::Platform) {
        kinds.push(format!("apply: {}", Aspect::Platform));
    }
    kinds.join("; ")
}

fn aspects(file: &[u8], payload_named: &dyn Fn(&str) -> Option<Vec<u8>>) -> Option<Aspects> {
    let (mut contents, mut aspects) = (read_back::read(file).ok()?, Aspects::default());
    // The loader's settings name the payload, and so change with anything in it.
    let mut payload = find_payload(file, payload_named);
    contents.files.retain(|entry| {
        let found = find_payload(&entry.bytes, payload_named);
        let is_kept = found.is_none();
        payload = payload.take().or(found);
        is_kept
    });
    add(&contents, &mut aspects);
    if let Some(payload) = payload {
        add(&read_back::read(&payload).ok()?, &mut aspects);
    }
    // Without its payload, a file says nothing of its machine.
    (aspects.digest(Aspect::Identity) != Aspects::default().digest(Aspect::Identity))
        .then_some(aspects)
}

fn find_payload(text: &[u8], named: &dyn Fn(&str) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let words = text.split(|byte| !byte.is_ascii_hexdigit());
    let mut digests = words.filter(|word| word.len() == 64);
    digests.find_map(|digest| named(str::from_utf8(digest).ok()?))
}

fn add(contents: &Contents, aspects: &mut Aspects) {
    for file in &contents.files {
        aspects.add_file(&file.path, &file.bytes);
    }
    for line in contents.settings.lines() {
        let bare = line.trim_start_matches([' ', '-', '"']);
        if KEY_TYPES.iter().any(|start| bare.starts_with(start)) {
            aspects.add(Aspect::Keys, bare);
        } else if bare != "ssh_authorized_keys:" {
            aspects.add(Aspect::Host, line);
        }
    }
}
