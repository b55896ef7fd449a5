//! `.cozybake.sha256`: every file that we wrote in a folder, as `sha256sum` prints it, under a
//! comment that says for which cluster.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::Result;

use crate::base::findings::{Findings, bad_input};
use crate::base::values::Sha256;
use crate::base::{input, output};
use crate::deliver::ownership;

pub const FILE_NAME: &str = ".cozybake.sha256";
const CLUSTER: &str = "# cluster ";

#[derive(Default)]
pub struct List {
    /// The hash of its CA, which is no secret.
    pub cluster: Option<Sha256>,
    pub files: BTreeMap<String, Sha256>,
}

pub fn cluster_line(cluster: &Sha256) -> String {
    format!("{CLUSTER}{cluster}")
}

impl List {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        if path.is_symlink() {
            return Err(ownership::in_the_way(&path));
        }
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = input::read_text(&path).map_err(Findings::from)?;
        Self::parse(&text).ok_or_else(|| {
            bad_input(
                format!("{} is damaged", path.display()),
                "remove it, or give `-o` another folder",
            )
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let mut list = Self::default();
        for line in text.lines().filter(|line| !line.is_empty()) {
            if let Some(cluster) = line.strip_prefix(CLUSTER) {
                list.cluster = Some(cluster.trim().parse().ok()?);
                continue;
            }
            let (digest, file) = line.split_once("  ")?;
            let stays_inside = Path::new(file)
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            if !stays_inside {
                return None;
            }
            list.files.insert(file.into(), digest.parse().ok()?);
        }
        Some(list)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut text = String::new();
        if let Some(cluster) = &self.cluster {
            text = cluster_line(cluster) + "\n";
        }
        for (path, digest) in &self.files {
            text += &format!("{digest}  {path}\n");
        }
        output::replace(&folder.join(FILE_NAME), text.as_bytes())
    }
}
