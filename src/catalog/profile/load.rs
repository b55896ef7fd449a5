//! Finding a profile by its name or its file, with all that it inherits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Format, NetworkForm, Profile};
use crate::base::assets::{self, ProfileFiles};
use crate::base::findings::{Findings, Refusal};
use crate::base::yaml::Document;

/// Case and punctuation are free: `Ubuntu-24.04` is `ubuntu2404`.
pub fn normalised_name(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

pub fn built_in_names() -> Vec<String> {
    let files = ProfileFiles::iter().filter(|file| !file.contains('/'));
    files
        .filter_map(|file| Some(file.strip_suffix(".yaml")?.to_owned()))
        .collect()
}

fn built_in_name(name: &str) -> Result<String, Refusal> {
    let (names, wanted) = (built_in_names(), normalised_name(name));
    let found = names
        .iter()
        .find(|known| normalised_name(known) == wanted)
        .cloned();
    found.ok_or_else(|| {
        Refusal::unknown(
            "distro",
            name,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    })
}

fn built_in_document(name: &str) -> Option<Document> {
    let text = assets::text::<ProfileFiles>(&format!("{name}.yaml"))?;
    Some(
        Document::parse(Some(name), &text)
            .and_then(with_inherited)
            .expect("built-in profiles are tested"),
    )
}

fn with_inherited(mut document: Document) -> Result<Document, Findings> {
    if let Some(parent) = document.root.get("extends").and_then(|node| node.text()) {
        let base = match built_in_document(parent) {
            Some(base) => base,
            None => {
                let name = built_in_name(parent)
                    .map_err(|unknown| document.refuse("extends", unknown.message, unknown.hint))?;
                built_in_document(&name).expect("the name is a file's")
            }
        };
        document.root = document.root.over(&base.root);
    }
    Ok(document)
}

impl Profile {
    pub fn built_in(name: &str) -> Result<Self, Refusal> {
        let name = built_in_name(name)?;
        let profile = built_in_document(&name)
            .expect("the name is a file's")
            .decode();
        Ok(Self {
            name,
            ..profile.expect("built-in profiles are tested")
        })
    }

    fn read(path: &Path) -> Result<Self, Findings> {
        let document = with_inherited(Document::read(path)?)?;
        let profile: Self = document.decode()?;
        let needs = [
            profile.ignition.is_some(),
            matches!(
                profile.network,
                NetworkForm::Networkd | NetworkForm::Keyfiles
            ),
        ];
        if needs != [profile.format == Format::Ignition; 2] {
            let message = "`format`, `network` and `ignition` do not go together";
            return Err(document.refuse(
                "format",
                message,
                "extend a built-in profile of the same format",
            ));
        }
        Ok(Self {
            name: name_of_file(path),
            ..profile
        })
    }
}

pub fn name_of_file(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The user's profiles, and the built-in ones as they are asked for.
pub struct Profiles(BTreeMap<String, Arc<Profile>>);

impl Profiles {
    pub fn new(own: &[PathBuf]) -> Result<Self, Findings> {
        let read = |path: &PathBuf| {
            Profile::read(path).map(|profile| (normalised_name(&profile.name), Arc::new(profile)))
        };
        own.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn get(&mut self, name: &str) -> Result<Arc<Profile>, Refusal> {
        let key = normalised_name(name);
        if !self.0.contains_key(&key) {
            self.0
                .insert(key.clone(), Arc::new(Profile::built_in(name)?));
        }
        Ok(self.0[&key].clone())
    }

    /// The user's profiles that nothing holds.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.0
            .values()
            .filter(|profile| Arc::strong_count(profile) == 1)
            .map(|profile| profile.name.as_str())
    }
}
