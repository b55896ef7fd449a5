//! The manual agrees with the program. `UPDATE_DOCS=1 cargo test docs::` rewrites what is
//! generated.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{Project, SECRETS};
use cozybake::for_tests::profile::{self, Profile};

const MARK: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test docs:: -->\n";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_page_ends_with(page: &str, generated: &str) {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let expected = format!("{}{MARK}{generated}", text.split_once(MARK).unwrap().0);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(root().join(page), expected).unwrap();
    } else {
        assert!(
            text == expected,
            "{page} is out of date: run `UPDATE_DOCS=1 cargo test docs::`"
        );
    }
}

fn row(cells: &[&str]) -> String {
    cells
        .iter()
        .map(|cell| format!("| {} ", cell.replace('|', "\\|").replace('\n', " ")))
        .collect::<String>()
        + "|\n"
}

/// Each map with fixed keys gets one table, under the first path that leads to it.
struct Reference<'a> {
    definitions: &'a Value,
    tables: Vec<(String, &'a Value)>,
    /// What each kind of text must look like.
    formats: BTreeMap<&'a str, &'a str>,
}

impl<'a> Reference<'a> {
    fn kind(&mut self, schema: &'a Value, path: &str) -> String {
        if let Some(name) = schema["$ref"]
            .as_str()
            .and_then(|target| target.rsplit('/').next())
        {
            let target = &self.definitions[name];
            return match target["description"].as_str() {
                Some(format)
                    if [&target["type"], &target["type"][0]].contains(&&"string".into())
                        && target["enum"].is_null() =>
                {
                    self.formats.insert(name, format);
                    format!("[{name}](#values)")
                }
                _ => self.kind(target, path),
            };
        }
        if let Some(choices) = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|key| schema[key].as_array())
        {
            let kinds = choices
                .iter()
                .filter(|choice| choice["type"] != "null")
                .map(|choice| self.kind(choice, path));
            return kinds.collect::<Vec<_>>().join(" or ");
        }
        if let Some(words) = schema["enum"]
            .as_array()
            .map(Vec::as_slice)
            .or(schema.get("const").map(std::slice::from_ref))
        {
            let words = words
                .iter()
                .filter(|word| !word.is_null())
                .map(|word| format!("`{}`", word.to_string().replace('"', "")));
            return words.collect::<Vec<_>>().join(", ");
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("array") => format!(
                "list of {}",
                self.kind(&schema["items"], &format!("{path}[]"))
            ),
            Some("object") if schema["properties"].is_object() => self.link(schema, path),
            Some("object") if schema["additionalProperties"].is_object() => {
                format!(
                    "map to {}",
                    self.kind(&schema["additionalProperties"], &format!("{path}.NAME"))
                )
            }
            Some("object") => "map".into(),
            Some("string") => "text".into(),
            other => other.unwrap_or("anything").into(),
        }
    }

    fn link(&mut self, schema: &'a Value, path: &str) -> String {
        let index = self
            .tables
            .iter()
            .position(|(_, known)| *known == schema)
            .unwrap_or_else(|| {
                self.tables.push((path.into(), schema));
                self.tables.len() - 1
            });
        let title = &self.tables[index].0;
        format!(
            "[{title}](#{})",
            title.replace(['.', '[', ']'], "").to_lowercase()
        )
    }
}

#[test]
fn the_reference_is_the_schema() {
    let schema: Value = serde_json::from_str(&Project::empty().ok("schema")).unwrap();
    let tables = vec![(String::new(), &schema)];
    let mut reference = Reference {
        definitions: &schema["definitions"],
        tables,
        formats: BTreeMap::new(),
    };
    let (mut page, mut done) = (String::new(), 0);
    while let Some((path, table)) = reference.tables.get(done).cloned() {
        let title = if path.is_empty() {
            "Top level".into()
        } else {
            format!("`{path}`")
        };
        page += &format!("\n## {title}\n\n| Key | Type | Description |\n|---|---|---|\n");
        for (key, property) in table["properties"].as_object().unwrap() {
            let kind = reference.kind(property, format!("{path}.{key}").trim_start_matches('.'));
            page += &row(&[
                &format!("`{key}`"),
                &kind,
                property["description"].as_str().unwrap_or_default(),
            ]);
        }
        done += 1;
    }
    page += "\n## Values\n\n| Type | Description |\n|---|---|\n";
    page.extend(
        reference
            .formats
            .iter()
            .map(|(name, format)| row(&[name, format])),
    );
    assert_page_ends_with("docs/cluster-file.md", &page);
}

#[test]
fn the_table_of_distros_is_the_profiles() {
    let mut page =
        "\n| Name | System | Format | ZFS | Tested | Known limits |\n|---|---|---|---|---|---|\n"
            .to_owned();
    for name in profile::built_in_names() {
        let Profile {
            title,
            format,
            zfs,
            tested,
            limits,
            ..
        } = Profile::built_in(&name).unwrap();
        let zfs = zfs.map_or(
            "none",
            |zfs| if zfs.auto { "by default" } else { "on request" },
        );
        let tested = format!("**{}**. {}", tested.level, tested.detail);
        page += &row(&[
            &format!("`{name}`"),
            &title,
            &format.to_string(),
            zfs,
            &tested,
            &limits.join("<br>"),
        ]);
    }
    assert_page_ends_with("docs/distros.md", &page);
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files_under(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.is_file() => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

fn has_distro(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("distro:"))
}

/// Those in examples/, and the manual's blocks. Files that they name are looked for in examples/.
#[test]
fn every_cluster_file_passes_check() {
    let (project, examples) = (Project::empty(), root().join("examples"));
    let mut texts = Vec::new();
    for path in files_under(&examples) {
        let (name, bytes) = (
            path.strip_prefix(&examples).unwrap().to_str().unwrap(),
            fs::read(&path).unwrap(),
        );
        project.write(name, &bytes);
        if name.ends_with(".yaml") {
            texts.push((name.to_owned(), String::from_utf8(bytes).unwrap()));
        }
    }
    for page in ["README.md", "docs"]
        .iter()
        .flat_map(|name| files_under(&root().join(name)))
    {
        let text = String::from_utf8_lossy(&fs::read(&page).unwrap()).into_owned();
        for (block, number) in text.split("```yaml\n").skip(1).zip(1..) {
            let name = format!("{}-block-{number}", page.file_name().unwrap().display());
            let block = block.split("```").next().unwrap();
            if block.starts_with("apiVersion:") {
                continue;
            }
            // A part of a cluster file gets the one key that is required.
            texts.push((
                name,
                if has_distro(block) {
                    block.into()
                } else {
                    format!("distro: debian12\n{block}")
                },
            ));
        }
    }
    texts.retain(|(_, text)| has_distro(text));
    assert!(!texts.is_empty());
    for (name, text) in texts {
        let engine = text.lines().find(|line| line.starts_with("engine:"));
        let mut secrets = format!("{SECRETS}{}\n", engine.unwrap_or_default());
        if text.contains("  s3: ") {
            secrets += "backup_access_key: example\nbackup_secret_key: example\n";
        }
        project.write(&name, &text).write(
            &format!("{}.secrets.yaml", name.trim_end_matches(".yaml")),
            secrets,
        );
        let said = String::from_utf8(project.run(&format!("check -c {name}")).stderr).unwrap();
        // Making a lock takes the network.
        let mut errors = said.lines().filter(|line| {
            line.contains("error:") && !line.ends_with("the lock, and there is none")
        });
        assert_eq!(errors.next(), None, "{name}");
    }
}
