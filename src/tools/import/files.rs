//! Finding and reading an inventory's files. Nothing in them is ever run.

use std::collections::HashSet;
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

/// A file, or a folder of them.
pub fn read(path: &Path, notes: &mut Notes) -> Result<Inventory, Findings> {
    let mut inventory = Inventory::new();
    let base = if path.is_dir() {
        path
    } else {
        output::folder_of(path)
    };
    if path.is_dir() {
        let files = listing(path, &INVENTORY_ENDINGS)?;
        files
            .iter()
            .filter(|file| file.is_file())
            .try_for_each(|file| read_file(&mut inventory, file))?;
    } else {
        read_file(&mut inventory, path)?;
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
    let present: HashSet<_> = entries(folder)?
        .iter()
        .filter_map(|path| Some(path.file_name()?.to_owned()))
        .collect();
    for (name, layers) in owners {
        let mut candidates = VARS_ENDINGS
            .iter()
            .map(|ending| std::ffi::OsString::from(format!("{name}{ending}")));
        if let Some(found) = candidates.find(|file| present.contains(file)) {
            add_vars(&folder.join(found), layers, notes, 0)?;
        }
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
        return listing(path, &VARS_ENDINGS)?
            .iter()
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

/// Sorted, and without hidden files and backups.
fn listing(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, Refusal> {
    let mut paths = entries(folder)?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ending = name.rfind('.').map_or("", |dot| &name[dot..]);
        !name.starts_with('.') && !name.ends_with('~') && endings.contains(&ending)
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
