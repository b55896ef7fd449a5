//! Finding and reading an inventory's files. Nothing in them is ever run.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::model::{Inventory, Layers};
use super::notes::Notes;
use super::scope::VAULT_MARK;
use super::{ini, structured};
use crate::base::findings::{Findings, Refusal};
use crate::base::yaml::Document;
use crate::base::{input, output};

/// In the order in which Ansible tries them.
const VARS_ENDINGS: [&str; 4] = ["", ".yml", ".yaml", ".json"];
const INVENTORY_ENDINGS: [&str; 5] = ["", ".yml", ".yaml", ".json", ".ini"];
const MAX_FOLDER_DEPTH: usize = 8;

/// The groups that Kubespray makes while it runs, each from others. Its inventories leave them out.
const KUBESPRAY_GROUPS: [(&str, &[&str]); 3] = [
    ("kube_control_plane", &["kube-master"]),
    ("kube_node", &["kube-node"]),
    ("k8s_cluster", &["kube_control_plane", "kube_node"]),
];

/// A file, or a folder of them.
pub fn read(path: &Path, notes: &mut Notes) -> Result<Inventory, Findings> {
    let mut inventory = Inventory::new();
    let base = if path.is_dir() {
        path
    } else {
        output::folder_of(path)
    };
    if path.is_dir() {
        read_folder(&mut inventory, path, notes)?;
    } else {
        read_file(&mut inventory, path)?;
    }
    for (name, sources) in KUBESPRAY_GROUPS {
        inventory.gather(name, sources);
    }
    inventory.finish()?;
    let groups = inventory
        .groups
        .iter_mut()
        .map(|group| (&group.name, &mut group.vars));
    add_vars_files(&base.join("group_vars"), groups, notes)?;
    let hosts = inventory
        .hosts
        .iter_mut()
        .map(|host| (&host.name, &mut host.vars));
    add_vars_files(&base.join("host_vars"), hosts, notes)?;
    Ok(inventory)
}

fn read_folder(
    inventory: &mut Inventory,
    folder: &Path,
    notes: &mut Notes,
) -> Result<(), Findings> {
    for path in listing(folder)? {
        if path.is_file() && has_ending(&path, &INVENTORY_ENDINGS) {
            read_file(inventory, &path)?;
        } else if !path.ends_with("group_vars") && !path.ends_with("host_vars") {
            notes.leave(
                path.display(),
                "of a folder, only its own YAML, JSON and INI files are read",
            );
        }
    }
    Ok(())
}

fn read_file(inventory: &mut Inventory, path: &Path) -> Result<(), Findings> {
    let (file, text) = (path.display().to_string(), input::read_text(path)?);
    if text.starts_with("#!") || text.starts_with(VAULT_MARK) || file.ends_with(".toml") {
        let message = format!("{file} is a script, a vault or TOML, which only Ansible reads");
        return Err(Refusal::new(message, structured::EXPORT_HINT).into());
    }
    if text.contains('\0') {
        return Err(Refusal::new(format!("{file} is not UTF-8 text"), "save it as UTF-8").into());
    }
    if is_yaml(&text) {
        structured::read(inventory, &file, &text)
    } else {
        ini::read(inventory, &file, &text)
    }
}

/// By the first line that says anything, since names such as `hosts` tell nothing.
fn is_yaml(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    let first = lines
        .find(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .unwrap_or_default();
    let head = first
        .split(['=', '#'])
        .next()
        .unwrap_or_default()
        .trim_end();
    first.starts_with(['-', '{', '%']) || head.ends_with(':') || head.contains(": ")
}

fn add_vars_files<'a>(
    folder: &Path,
    owners: impl Iterator<Item = (&'a String, &'a mut Layers)>,
    notes: &mut Notes,
) -> Result<(), Findings> {
    if !folder.is_dir() {
        return Ok(());
    }
    // Names are looked up in the listing, so that one such as `../x` leads nowhere.
    let present: BTreeMap<_, _> = listing(folder)?
        .into_iter()
        .filter_map(|path| Some((path.file_name()?.to_string_lossy().into_owned(), path)))
        .collect();
    let mut matched = HashSet::new();
    for (name, layers) in owners {
        let mut found = VARS_ENDINGS
            .iter()
            .filter_map(|ending| present.get(&format!("{name}{ending}")));
        let Some(first) = found.next() else {
            continue;
        };
        add_vars(first, layers, notes, 0)?;
        matched.insert(first);
        for other in found {
            notes.leave(
                other.display(),
                format!("Ansible reads only {}", first.display()),
            );
            matched.insert(other);
        }
    }
    for path in present.values().filter(|path| !matched.contains(path)) {
        notes.leave(
            path.display(),
            "the inventory has no group or host of this name",
        );
    }
    Ok(())
}

fn add_vars(
    path: &Path,
    layers: &mut Layers,
    notes: &mut Notes,
    depth: usize,
) -> Result<(), Findings> {
    if path.is_dir() {
        if depth == MAX_FOLDER_DEPTH {
            let message = format!("{} is over {MAX_FOLDER_DEPTH} folders deep", path.display());
            return Err(Refusal::new(message, "look for a link that leads back up").into());
        }
        return listing(path)?
            .iter()
            .filter(|inner| has_ending(inner, &VARS_ENDINGS))
            .try_for_each(|inner| add_vars(inner, layers, notes, depth + 1));
    }
    let text = input::read_text(path)?;
    if text.starts_with(VAULT_MARK) {
        notes.leave(path.display(), "this file is encrypted");
        return Ok(());
    }
    let document = Document::parse(Some(&path.display().to_string()), &text)?;
    layers
        .files
        .push(Rc::new(structured::vars(&document, &document.root)?));
    Ok(())
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    endings.contains(&name.rfind('.').map_or("", |dot| &name[dot..]))
}

/// Sorted, and without hidden files and backups.
fn listing(folder: &Path) -> Result<Vec<PathBuf>, Refusal> {
    let mut paths = entries(folder)?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && !name.ends_with('~')
    });
    paths.sort();
    Ok(paths)
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>, Refusal> {
    let paths =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    paths.map_err(|error| {
        Refusal::new(
            format!("cannot read {}: {error}", folder.display()),
            "check the path",
        )
    })
}
