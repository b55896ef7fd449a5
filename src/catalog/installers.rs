//! Which installer a distro has, and where its vendor publishes it. The data is in
//! `images/installers.yaml`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::cloud_images::Images;
use super::profile::Profile;
use crate::base::architecture::Architecture;
use crate::base::assets;
use crate::base::findings::Refusal;
use crate::base::yaml::Document;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kickstart,
    Autoinstall,
    Preseed,
    Autoyast,
    Flatcar,
    Coreos,
}

#[derive(Clone, Deserialize)]
pub struct Entry {
    os_id: String,
    os_version: Option<String>,
    pub kind: Kind,
    pub codename: Option<String>,
    /// SUSE's name for it.
    pub product: Option<String>,
    pub source: Option<String>,
    pub source_for_machines: Option<String>,
    pub files: Files,
    arm64: Option<Differences>,
}

#[derive(Clone, Deserialize)]
struct Differences {
    source: Option<String>,
    files: Option<Files>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Files {
    /// In `checksums`, `{file}` is the file's own path.
    Listed {
        kernel: String,
        initrd: String,
        checksums: String,
    },
    /// The newest ISO with this ending in `checksums`, and paths inside it.
    Iso {
        ending: String,
        checksums: String,
        kernel: String,
        initrd: String,
    },
    /// CoreOS stream metadata.
    Stream(String),
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let text = assets::text::<Images>("installers.yaml").expect("the catalogue is built in");
    let entries = Document::parse(None, &text).and_then(|document| document.decode());
    serde_json::from_value(entries.expect("the catalogue is YAML"))
        .expect("the catalogue is tested")
});

impl Entry {
    /// With the placeholders filled in.
    pub fn of(profile: &Profile, architecture: Architecture) -> Result<Self, Refusal> {
        let fits = |entry: &&Self| {
            entry.os_id == profile.os_id
                && (entry.os_version.is_none() || entry.os_version == profile.os_version)
        };
        let mut entry = ENTRIES.iter().find(fits).cloned().ok_or_else(|| {
            let message = format!("cozybake knows no installer for {}", profile.title);
            Refusal::new(
                message,
                "write the vendor's disk image to the disk, and attach a seed from `cozybake iso`",
            )
        })?;
        if architecture == Architecture::Arm64
            && let Some(other) = entry.arm64.take()
        {
            entry.source = other.source.or(entry.source);
            entry.files = other.files.unwrap_or(entry.files);
        }
        let paths = match &mut entry.files {
            Files::Listed {
                kernel,
                initrd,
                checksums,
            } => vec![kernel, initrd, checksums],
            Files::Iso { ending, .. } => vec![ending],
            Files::Stream(_) => vec![],
        };
        for text in paths.into_iter().chain(&mut entry.source) {
            *text = text
                .replace(
                    "{version}",
                    profile.os_version.as_deref().unwrap_or_default(),
                )
                .replace("{codename}", entry.codename.as_deref().unwrap_or_default())
                .replace("{arch}", &architecture.to_string())
                .replace("{machine}", architecture.machine());
        }
        Ok(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::profile::built_in_names;

    #[test]
    fn every_distro_but_microos_has_an_installer_and_all_but_the_paid_ones_an_https_source() {
        for (name, architecture) in built_in_names()
            .iter()
            .flat_map(|name| Architecture::ALL.map(|each| (name, each)))
        {
            let entry = Entry::of(&Profile::built_in(name).unwrap(), architecture);
            assert_eq!(entry.is_err(), name == "microos", "{name}");
            let Ok(Entry { source, .. }) = entry else {
                continue;
            };
            assert_eq!(
                source.is_none(),
                ["rhel", "oracle", "sles"]
                    .iter()
                    .any(|paid| name.starts_with(paid)),
                "{name}"
            );
            assert!(
                source.is_none_or(|url| url.starts_with("https://") && !url.contains('{')),
                "{name}"
            );
        }
    }
}
