//! Which cluster a secrets file serves. A copy of a cluster file must not get the original's keys.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Config;
use super::companions::{self, Companion};
use super::secrets::{Secrets, is_encrypted};
use crate::base::findings::{Findings, Refusal};
use crate::base::output;
use crate::base::values::Name;
use crate::base::yaml::{Document, Report};

pub const JOIN_REMEDY: &str = "start with `cozybake init --join URL --token-file FILE`";

impl Secrets {
    pub fn bind(&mut self, cluster_file: &Path, name: Option<Name>) {
        self.cluster_file = Some(name_of(cluster_file));
        self.cluster_name = name;
    }

    /// Those of this cluster file, and never another's.
    pub fn of(cluster_file: &Path) -> Result<Self, Findings> {
        let path = Companion::Secrets.path(cluster_file);
        if !path.exists() {
            let message = format!("{} is missing", free_path(cluster_file).display());
            let hint = format!(
                "restore it if this cluster exists; for a new cluster, run `{}`",
                command_for_new(cluster_file)
            );
            return Err(Refusal::new(message, hint).into());
        }
        let secrets = Self::read(&path)?;
        secrets.check_file(cluster_file)?;
        Ok(secrets)
    }

    /// For secrets from another place, which a variable left over from another cluster may name.
    pub fn check_given(&self, cluster_file: &Path) -> Result<(), Findings> {
        self.check_file(cluster_file)?;
        let beside = Companion::Secrets.path(cluster_file);
        let is_clear = Document::read(&beside).is_ok_and(|document| !is_encrypted(&document));
        if is_clear
            && let Ok(own) = Self::of(cluster_file)
            && own.ca_hash() != self.ca_hash()
        {
            let message = format!(
                "{} and {} hold the secrets of two clusters",
                self.path.display(),
                beside.display()
            );
            let hint = "drop `--secrets` and COZYBAKE_SECRETS, or move the other file away";
            return Err(Refusal::new(message, hint).into());
        }
        Ok(())
    }

    /// Where new secrets go. An error if the cluster has some, as new ones would hide them.
    pub fn path_for_new(cluster_file: &Path, given: Option<&Path>) -> Result<PathBuf> {
        let beside = Self::free_path_beside(cluster_file)?;
        let Some(given) = given else {
            return Ok(beside);
        };
        output::refuse_existing(given)?;
        Ok(given.into())
    }

    fn free_path_beside(cluster_file: &Path) -> Result<PathBuf> {
        let (current, own) = (
            Companion::Secrets.path(cluster_file),
            Companion::Secrets.own_path(cluster_file),
        );
        if current != own
            && current.exists()
            && Self::read(&current)?.check_file(cluster_file).is_err()
        {
            return Ok(own);
        }
        output::refuse_existing(&current)?;
        Ok(free_path(cluster_file))
    }

    pub fn check_cluster(&self, cluster_file: &Path, config: &Config, report: &mut Report) {
        let (path, new) = (self.path.display(), command_for_new(cluster_file));
        report.accept("name", self.check_name(cluster_file, config.name()));
        if self.engine != config.engine {
            report.error(
                "engine",
                format!("{path} holds the secrets of a {} cluster, and no cluster can change its engine", self.engine),
                format!(
                    "for another cluster, move those away and run `{new}`; \
                     if no machine has booted with them, write `engine: {}` there",
                    config.engine
                ),
            );
        }
        match (&self.join, &config.join) {
            (Some(_), None) => report.error(
                "",
                format!("{path} holds only the token of a cluster that was founded elsewhere"),
                format!("add `join`; for a new cluster, move those away and run `{new}`"),
            ),
            (None, Some(_)) => report.error(
                "join",
                format!("{path} holds no token to join with"),
                JOIN_REMEDY,
            ),
            _ => {}
        }
    }

    fn check_name(&self, cluster_file: &Path, name: &str) -> Result<(), Refusal> {
        let Some(bound) = &self.cluster_name else {
            return Ok(());
        };
        if bound.as_str() == name {
            return Ok(());
        }
        let path = self.path.display();
        Err(Refusal::new(
            format!("this cluster is `{name}`, and {path} holds the secrets of `{bound}`"),
            format!(
                "for another cluster, move those away and run `{}`; \
                 to rename this one, write `cluster_name: {name}` in {path}",
                command_for_new(cluster_file)
            ),
        ))
    }

    fn check_file(&self, cluster_file: &Path) -> Result<(), Refusal> {
        let path = self.path.clone();
        let own = Companion::Secrets.own_path(cluster_file);
        let (message, remedy_if_same) = match &self.cluster_file {
            Some(bound) => {
                if companions::is_same_file(&cluster_file.with_file_name(bound), cluster_file) {
                    return Ok(());
                }
                let message = format!("{} holds the secrets of {bound}", path.display());
                (message, "if you have renamed that file")
            }
            None if path == own || path != Companion::Secrets.first_path(cluster_file) => {
                return Ok(());
            }
            // Secrets need not name their cluster, as long as only one can be meant.
            None => {
                let Some(rival) = companions::rivals(cluster_file).into_iter().next() else {
                    return Ok(());
                };
                let message = format!(
                    "{} may hold the secrets of {}",
                    path.display(),
                    rival.display()
                );
                (message, "if they are this cluster's")
            }
        };
        let first_step = if path == own {
            "move them away and "
        } else {
            ""
        };
        let hint = format!(
            "for a new cluster, {first_step}run `{}`; {remedy_if_same}, write `cluster_file: {}` in {}",
            command_for_new(cluster_file),
            name_of(cluster_file),
            path.display()
        );
        Err(Refusal::new(message, hint))
    }
}

/// For a cluster that has no secrets beside it. Another's may only be missing for now.
fn free_path(cluster_file: &Path) -> PathBuf {
    if companions::rivals(cluster_file).is_empty() {
        Companion::Secrets.path(cluster_file)
    } else {
        Companion::Secrets.own_path(cluster_file)
    }
}

fn name_of(cluster_file: &Path) -> String {
    let name = cluster_file.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn command_for_new(cluster_file: &Path) -> String {
    if cluster_file == Path::new(super::FILE_NAME) {
        "cozybake secrets new".into()
    } else {
        format!("cozybake secrets new -c {}", cluster_file.display())
    }
}
