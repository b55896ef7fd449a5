//! What one machine gets at first boot. Only the user's own configs, which travel with it, are in a
//! format's terms.

pub mod ignition_syntax;
pub mod user_ignition;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use crate::base::findings::{Findings, Refusal};
use crate::base::gzip::{gzip, gzip_tightly};
use crate::base::yaml::Map;
use crate::catalog::profile::Format;

pub const UNIT_FOLDER: &str = "/etc/systemd/system";

#[derive(Clone)]
pub struct Plan {
    pub format: Format,
    /// Absent where the machine names itself.
    pub hostname: Option<String>,
    pub ssh_keys: Vec<String>,
    /// By absolute path. Units are files in `UNIT_FOLDER`.
    pub files: BTreeMap<String, File>,
    /// To enable, and to start without waiting.
    pub enabled_units: Vec<String>,
    /// The user's own cloud-config, as `yaml::typed` holds it. The rest is merged into it.
    pub cloud_config: Map,
    pub ignition: IgnitionParts,
}

/// What only Ignition is asked for.
#[derive(Clone, Default)]
pub struct IgnitionParts {
    /// Who gets the SSH keys, as Ignition knows no default user.
    pub user: String,
    /// Paths to link to /dev/null.
    pub masked: Vec<String>,
    /// The user's own configs, for Ignition to merge over ours.
    pub merged: Vec<Arc<Content>>,
    pub replacement: Option<Replacement>,
}

/// A config that Ignition fetches and uses in place of this one, with what it takes to reach it.
#[derive(Clone)]
pub struct Replacement {
    pub url: String,
    pub sha256: String,
    /// The values of `http_proxy`, `https_proxy` and `no_proxy`.
    pub proxy: Option<[String; 3]>,
    pub certificates: Vec<Arc<Content>>,
}

#[derive(Clone)]
pub struct File {
    pub content: Arc<Content>,
    pub mode: u32,
    /// Compressed on its own when space is short, while the other files stay readable.
    pub compresses_alone: bool,
    /// Only for a plain file with room to spare.
    pub is_extra: bool,
}

/// Shared between plans, so that thousands of nodes compress the node program once.
pub struct Content {
    pub bytes: Vec<u8>,
    /// The same program in fewer bytes, and harder to read. Only a tight file needs it made.
    shorter: Option<LazyLock<Arc<Content>, MakeContent>>,
    gzipped: OnceLock<Vec<u8>>,
}

type MakeContent = Box<dyn FnOnce() -> Arc<Content> + Send>;

impl Content {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self {
            bytes: bytes.into(),
            shorter: None,
            gzipped: OnceLock::new(),
        })
    }

    pub fn with_shorter(
        bytes: impl Into<Vec<u8>>,
        shorter: impl FnOnce() -> Arc<Self> + Send + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            bytes: bytes.into(),
            shorter: Some(LazyLock::new(Box::new(shorter))),
            gzipped: OnceLock::new(),
        })
    }

    pub fn gzipped(&self) -> &[u8] {
        self.gzipped.get_or_init(|| gzip(&self.bytes))
    }
}

impl File {
    pub fn public(content: impl Into<Vec<u8>>) -> Self {
        Self {
            content: Content::new(content),
            mode: 0o644,
            compresses_alone: false,
            is_extra: false,
        }
    }

    pub fn program(content: Arc<Content>) -> Self {
        Self {
            content,
            mode: 0o755,
            compresses_alone: true,
            is_extra: false,
        }
    }

    pub fn private(content: impl Into<Vec<u8>>) -> Self {
        Self {
            mode: 0o600,
            ..Self::public(content)
        }
    }
}

impl Plan {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            hostname: None,
            ssh_keys: Vec::new(),
            files: BTreeMap::new(),
            enabled_units: Vec::new(),
            cloud_config: Map::new(),
            ignition: IgnitionParts::default(),
        }
    }

    pub fn without_extras(&self) -> Self {
        let mut plan = self.clone();
        plan.files.retain(|_, file| !file.is_extra);
        plan
    }

    /// With each program in the next shorter of its three spellings.
    pub fn shortened(&self) -> Self {
        let mut plan = self.clone();
        for file in plan.files.values_mut() {
            if let Some(shorter) = &file.content.shorter {
                file.content = Arc::clone(shorter);
            }
        }
        plan
    }

    pub fn shortest(&self) -> Self {
        self.without_extras().shortened().shortened()
    }

    /// With the files that are compressed alone in fewer bytes, which is slow.
    pub fn packed_tightly(&self) -> Self {
        let mut plan = self.clone();
        for file in plan.files.values_mut().filter(|file| file.compresses_alone) {
            let content = Content::new(&*file.content.bytes);
            content.gzipped.get_or_init(|| gzip_tightly(&content.bytes));
            file.content = content;
        }
        plan
    }

    /// No plain form is smaller than this.
    pub fn content_size(&self) -> usize {
        self.files
            .values()
            .map(|file| file.content.bytes.len())
            .sum()
    }

    /// The file that is at this path, above it or below it.
    pub fn file_in_the_way(&self, path: &str) -> Option<&str> {
        let folder = format!("{}/", path.trim_end_matches('/'));
        let inside = self
            .files
            .range(folder.clone()..)
            .next()
            .filter(|(other, _)| other.starts_with(&folder));
        let above = || {
            folder
                .match_indices('/')
                .find_map(|(end, _)| self.files.get_key_value(&folder[..end]))
        };
        inside.or_else(above).map(|(other, _)| other.as_str())
    }

    pub fn add_file(&mut self, path: impl Into<String>, file: File) -> Result<(), Findings> {
        let path = path.into();
        if let Some(other) = self.file_in_the_way(&path) {
            let message = if other == path {
                format!("{path} would be written twice")
            } else {
                format!("{path} and {other} cannot both be files")
            };
            return Err(Refusal::new(message, "give your own file another path").into());
        }
        self.files.insert(path, file);
        Ok(())
    }

    pub fn add_unit(&mut self, name: &str, text: String) -> Result<(), Findings> {
        self.add_file(format!("{UNIT_FOLDER}/{name}"), File::public(text))
    }
}
