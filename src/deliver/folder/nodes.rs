//! The nodes' files in an output folder, and which nodes are new, changed or gone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::Result;
use rayon::prelude::*;

use super::{Status, Update, Wanted, is_payload, kinds};
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Sha256;
use crate::cluster::Machine;
use crate::features::aspects::Changes;
use crate::features::payload;
use crate::pipeline::{self, Project, Route};
use crate::render::Form;
use crate::render::payload::Payload;

/// What was rendered for one machine.
pub struct Added {
    pub form: Form,
    pub payload: Option<Sha256>,
}

struct Compared {
    added: Added,
    files: Vec<(String, Wanted)>,
    changes: Option<Changes>,
}

impl Update {
    /// Adds `{prefix}{node}/{file}` for each machine and `{prefix}payload/{digest}` for each
    /// upload, and finds each node's status. `prefix` is empty, or `nodes/` in a Terraform module.
    pub fn add_nodes(
        &mut self,
        project: &Project,
        prefix: &str,
        route: Route,
    ) -> Result<Vec<Added>> {
        self.refuse_other_commands_folder(prefix)?;
        // The list leaves out the payloads' secret names. If it has their index, the folder is ours.
        if self.is_listed(&index_of(prefix)) {
            self.find_payloads(prefix);
        }
        if route == Route::UserData && project.config.payload.url.is_some() {
            self.add(&index_of(prefix), b"")?;
        }

        let compared: Vec<_> = project
            .machines
            .par_iter()
            .map(|machine| self.compare_machine(project, machine, prefix, route))
            .collect();
        let (mut all_added, mut statuses) = (Vec::new(), BTreeMap::new());
        // In order, so that the error is that of the first node which has one.
        for (machine, result) in project.machines.iter().zip(compared) {
            let compared = result?;
            all_added.push(compared.added);
            if let Some(changes) = compared.changes {
                self.changes.insert(machine.name.to_string(), changes);
            }
            for (path, wanted) in compared.files {
                if wanted.status == Status::Changed {
                    project.sources.protect(Some(&self.folder.join(&path)))?;
                }
                merge_status(&mut statuses, &machine.name, wanted.status);
                self.wanted.insert(path, wanted);
            }
        }
        for path in self.stale() {
            if let Some(node) = self.node_of(path, prefix) {
                merge_status(&mut statuses, node, Status::Gone);
            }
        }

        for machine in &project.machines {
            if let Some((name, status)) = statuses.remove_entry(machine.name.as_str()) {
                self.nodes.push((status, name));
            }
        }
        // What is left is no longer in the cluster file.
        for (name, status) in statuses {
            self.nodes.push((status, name));
        }
        Ok(all_added)
    }

    /// `render` writes `NODE/FILE` and `terraform` writes `nodes/NODE/FILE`. Each would take the
    /// other's files for stale ones, and delete them.
    fn refuse_other_commands_folder(&self, prefix: &str) -> Result<()> {
        let depth_of = |path: &str| path.matches('/').count();
        for path in self.listed.keys() {
            if depth_of(path) != 0 && depth_of(path) != depth_of(prefix) + 1 {
                let message = format!("another cozybake command wrote {}", self.folder.display());
                return Err(bad_input(message, "give `-o` another folder"));
            }
        }
        Ok(())
    }

    /// Nothing for a listed file that is in no node's folder.
    fn node_of<'a>(&self, path: &'a str, prefix: &str) -> Option<&'a str> {
        if path == index_of(prefix) || is_payload(path, &self.listed[path]) {
            return None;
        }
        let (node, _) = path.strip_prefix(prefix)?.split_once('/')?;
        Some(node)
    }

    fn compare_machine(
        &self,
        project: &Project,
        machine: &Machine,
        prefix: &str,
        route: Route,
    ) -> Result<Compared> {
        let rendered = pipeline::node_files(project, machine, route)?;
        let mut files: Vec<_> = rendered
            .files()
            .map(|(file, bytes)| (format!("{}/{file}", machine.name), bytes))
            .collect();
        if let Some(Payload { bytes, sha256 }) = &rendered.payload {
            let path = match route {
                Route::Bucket => format!("{}/payload", machine.name),
                _ => format!("{}/{sha256}", payload::FOLDER),
            };
            files.push((path, bytes));
        }
        let mut compared = Vec::new();
        for (path, bytes) in files {
            let path = format!("{prefix}{path}");
            compared.push((path.clone(), self.compare(&path, bytes)?));
        }
        // Reading back costs more than rendering. What can never change shows on the first machine.
        let is_worth_reading = self.spool.is_none() || machine.name == project.first_machine().name;
        let is_same = |(_, wanted): &(_, Wanted)| wanted.status == Status::Unchanged;
        let mut changes = None;
        if is_worth_reading && !compared.iter().all(is_same) {
            changes = kinds::changes(&self.folder.join(prefix), machine, &rendered);
        }
        Ok(Compared {
            added: Added {
                form: rendered.form,
                payload: rendered.payload.map(|payload| payload.sha256),
            },
            files: compared,
            changes,
        })
    }

    /// Payloads are known by their names, which are their digests.
    fn find_payloads(&mut self, prefix: &str) {
        let uploads = format!("{prefix}{}", payload::FOLDER);
        let Ok(entries) = fs::read_dir(self.folder.join(&uploads)) else {
            return;
        };
        for entry in entries.flatten() {
            if let Ok(digest) = entry.file_name().to_string_lossy().parse::<Sha256>() {
                self.listed.insert(format!("{uploads}/{digest}"), digest);
            }
        }
    }

    /// Whether `apply` would write and remove nothing that a machine depends on.
    pub fn is_current(&self) -> bool {
        let is_written = |wanted: &Wanted| wanted.status == Status::Unchanged;
        self.wanted.values().all(is_written) && self.count(Status::Unchanged) == self.nodes.len()
    }

    fn count(&self, status: Status) -> usize {
        self.nodes
            .iter()
            .filter(|(other, _)| *other == status)
            .count()
    }

    /// Such as `1 new, 3 unchanged`.
    pub fn summary(&self) -> String {
        let counts = [
            Status::New,
            Status::Changed,
            Status::Unchanged,
            Status::Gone,
        ]
        .map(|status| (self.count(status), status));
        let parts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, status)| format!("{count} {status}"));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// Each node's status on stdout, and on stderr what follows from it.
    pub fn report(&self) -> Result<()> {
        if self.count(Status::Changed) > 0 {
            say_line!(
                "note: a running machine never reads its file again; `cozybake apply` changes the platform, and the rest counts for machines built from now on"
            );
        }
        let never = self.changes.values().flat_map(|changes| &changes.never);
        for setting in BTreeSet::from_iter(never) {
            say_line!("warning: `{setting}` has changed, which it never can in a running cluster");
        }
        if self.count(Status::Gone) > 0 {
            say_line!(
                "note: a node that is gone stays in the cluster until you drain and delete it"
            );
        }
        let mut lines = String::new();
        for (status, name) in &self.nodes {
            lines += &format!("{:9} {name}", status.to_string());
            if let (None, Some(changes)) = (&self.spool, self.changes.get(name)) {
                lines += &format!("  {}", kinds::describe(changes));
            }
            lines.push('\n');
        }
        output::print(lines)
    }
}

/// An empty page among the payloads, which keeps most web servers from listing their names.
fn index_of(prefix: &str) -> String {
    format!("{prefix}{}/index.html", payload::FOLDER)
}

/// A node whose files differ in status, such as one new and one unchanged, has changed.
fn merge_status(statuses: &mut BTreeMap<String, Status>, node: &str, status: Status) {
    let so_far = statuses.entry(node.to_owned()).or_insert(status);
    if *so_far != status {
        *so_far = Status::Changed;
    }
}
