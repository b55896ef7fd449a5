//! The shape of `src/`, as docs/architecture.md describes it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may use only those before it.
const LAYERS: [&str; 14] = [
    "base", "catalog", "config", "network", "cluster", "plan", "engine", "features", "render",
    "pipeline", "download", "deliver", "tools", "cli",
];
/// A renderer sees a plan, and nothing of clusters.
const FOR_RENDER: [&str; 4] = ["base", "catalog", "plan", "render"];
const MAY_NAME_THE_ENGINE: [&str; 3] = ["engine", "config", "tools/import"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Every file with its text, by its path below `src/`.
fn sources() -> Vec<(PathBuf, String)> {
    let src = root().join("src");
    let (mut files, mut folders) = (Vec::new(), vec![src.clone()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|ending| ending == "rs") {
                files.push((
                    path.strip_prefix(&src).unwrap().into(),
                    fs::read_to_string(path).unwrap(),
                ));
            }
        }
    }
    files
}

/// The first name of each path that starts with `prefix`, inside braces too.
fn names_after<'a>(prefix: &str, text: &'a str) -> Vec<&'a str> {
    let first_name = |path: &'a str| {
        path.trim_start()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    };
    let mut names = Vec::new();
    for rest in text.split(prefix).skip(1) {
        names.extend(first_name(rest));
        let mut depth = 0;
        for (index, character) in rest.char_indices() {
            match character {
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            match (depth, character) {
                (..=0, _) => break,
                (1, '{' | ',') => names.extend(first_name(&rest[index + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn imports_are_found_inside_braces() {
    let text = "use crate::{a::{x, y}, b,\n c::z,};\nfn f() { crate::d::g(e, h) }";
    assert_eq!(names_after("crate::", text), ["a", "b", "c", "d"]);
}

#[test]
fn every_file_is_in_a_layer_and_imports_only_from_those_below() {
    let mut faults = Vec::new();
    for (path, text) in sources() {
        let folder = path.iter().next().unwrap().to_str().unwrap();
        let Some(rank) = LAYERS.iter().position(|layer| *layer == folder) else {
            assert!(
                ["lib.rs", "main.rs"].contains(&folder),
                "{} is in no layer",
                path.display()
            );
            continue;
        };
        let allowed = if folder == "render" {
            &FOR_RENDER[..]
        } else {
            &LAYERS[..=rank]
        };
        for name in names_after("crate::", &text)
            .into_iter()
            .filter(|name| !allowed.contains(name))
        {
            faults.push(format!("{} imports {name}", path.display()));
        }
        // `super` would be a way around the search for `crate`.
        let is_top = path == Path::new(folder).join("mod.rs");
        let above = names_after("super::", &text);
        if above.contains(&"super") || (is_top && above.iter().any(|name| LAYERS.contains(name))) {
            faults.push(format!(
                "{} climbs with `super` where it should say `crate`",
                path.display()
            ));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_engine_the_settings_and_the_importer_name_k3s() {
    let mut faults = Vec::new();
    for (path, text) in sources() {
        if MAY_NAME_THE_ENGINE
            .iter()
            .any(|folder| path.starts_with(folder))
        {
            continue;
        }
        for (line, number) in text.to_lowercase().lines().zip(1..) {
            let is_help = path.starts_with("cli") && line.trim_start().starts_with("///");
            if !is_help && (line.contains("k3s") || line.contains("rancher")) {
                faults.push(format!("{}:{number}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_manual_gives_the_same_order() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    assert!(page.contains(&LAYERS.join(" < ")));
}
