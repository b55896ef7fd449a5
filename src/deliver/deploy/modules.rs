//! Kernel modules with the two lists that BusyBox's `modprobe` reads. Debian makes those with
//! `depmod` when the package is installed, and `depmod` runs only on Linux.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Read;

use anyhow::{Context, Result};
use lzma_rust2::XzReader;
use rayon::prelude::*;

/// By path, such as `kernel/fs/xfs/xfs.ko.xz`.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

struct Info {
    path: String,
    depends: Vec<String>,
    aliases: Vec<String>,
}

/// Those whose paths start with one of `wanted`, those that they need, and the lists.
pub(super) fn choose(mut all: Files, wanted: &[String]) -> Result<Files> {
    let chosen = with_dependencies(&all, wanted)?;
    let (mut dependencies, mut aliases) = (String::new(), String::new());
    let mut files = Files::new();
    for (name, info) in &chosen {
        let mut needed = Vec::new();
        in_loading_order(info, &chosen, &mut needed);
        needed.reverse();
        writeln!(dependencies, "{}: {}", info.path, needed.join(" "))?;
        for alias in &info.aliases {
            writeln!(aliases, "alias {alias} {name}")?;
        }
        files.extend(all.remove_entry(&info.path));
    }
    files.insert("modules.dep".into(), dependencies.into());
    files.insert("modules.alias".into(), aliases.into());
    Ok(files)
}

fn name_of(path: &str) -> String {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.split('.').next().unwrap_or(file).replace('-', "_")
}

fn with_dependencies(all: &Files, wanted: &[String]) -> Result<BTreeMap<String, Info>> {
    let paths: BTreeMap<_, _> = all.keys().map(|path| (name_of(path), path)).collect();
    let is_wanted = |path: &&String| {
        let path = path.trim_start_matches("kernel/");
        wanted.iter().any(|start| path.starts_with(start))
    };
    let mut next: Vec<_> = all.keys().filter(is_wanted).collect();
    let mut chosen = BTreeMap::new();
    while !next.is_empty() {
        let read = |path: &&String| {
            let info = read_info(path, &all[*path]).with_context(|| format!("reading {path}"))?;
            Ok((name_of(path), info))
        };
        chosen.extend(next.par_iter().map(read).collect::<Result<Vec<_>>>()?);
        next.clear();
        for name in chosen.values().flat_map(|info| &info.depends) {
            let path = paths.get(name);
            let path = path.with_context(|| format!("there is no module {name}"))?;
            if !chosen.contains_key(name) && !next.contains(path) {
                next.push(path);
            }
        }
    }
    Ok(chosen)
}

fn in_loading_order<'a>(info: &Info, all: &'a BTreeMap<String, Info>, order: &mut Vec<&'a str>) {
    for needed in info.depends.iter().map(|name| &all[name]) {
        if !order.contains(&needed.path.as_str()) {
            in_loading_order(needed, all, order);
            order.push(&needed.path);
        }
    }
}

fn read_info(path: &str, compressed: &[u8]) -> Result<Info> {
    let mut elf = Vec::new();
    XzReader::new(compressed, false).read_to_end(&mut elf)?;
    let section = section(&elf, b".modinfo\0").context("it has no .modinfo")?;
    let text = String::from_utf8_lossy(section);
    let values = |key| {
        text.split('\0')
            .filter_map(move |field| field.strip_prefix(key))
    };
    let depends = values("depends=").flat_map(|list| list.split_terminator(','));
    Ok(Info {
        path: path.into(),
        depends: depends.map(name_of).collect(),
        aliases: values("alias=").map(String::from).collect(),
    })
}

/// Of a 64-bit, little-endian ELF file.
fn section<'a>(elf: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let number = |at: usize, width: usize| {
        let bytes = elf.get(at..)?.get(..width)?;
        Some(super::little_endian(bytes) as usize)
    };
    let (table, count, of_names) = (number(0x28, 8)?, number(0x3c, 2)?, number(0x3e, 2)?);
    let header = |index: usize| table + index * 64;
    let content = |index| {
        let (start, length) = (
            number(header(index) + 24, 8)?,
            number(header(index) + 32, 8)?,
        );
        elf.get(start..)?.get(..length)
    };
    let names = content(of_names)?;
    let is_named = |index| Some(names.get(number(header(index), 4)?..)?.starts_with(name));
    content((0..count).find(|&index| is_named(index) == Some(true))?)
}
