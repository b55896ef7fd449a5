//! The nodes' files in an output folder, and which nodes are new, changed or gone.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use rayon::prelude::*;

use super::{Status, Update, Wanted, is_payload};
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Sha256;
use crate::cluster::Machine;
use crate::features::payload;
use crate::pipeline::{self, Project, Route};
use crate::render::Form;
use crate::render::payload::Payload;

/// What was rendered for one machine.
pub struct Added {
    pub form: Form,
    pub payload: Option<Sha256>,
}

impl Update {
    /// Each machine's files, as `PREFIXNAME/FILE`, and the payloads that the user uploads, in
    /// `PREFIXpayload/`.
    pub fn add_nodes(
        &mut self,
        project: &Project,
        prefix: &str,
        route: Route,
    ) -> Result<Vec<Added>> {
        // Otherwise `render` would take a Terraform module's files for stale ones, and the reverse.
        let depth = prefix.matches('/').count() + 1;
        if self
            .listed
            .keys()
            .any(|path| ![0, depth].contains(&path.matches('/').count()))
        {
            let message = format!("another cozybake command wrote {}", self.folder.display());
            return Err(bad_input(message, "give `-o` another folder"));
        }
        let uploads = format!("{prefix}{}/", payload::FOLDER);
        let index = format!("{uploads}index.html");
        if self.is_listed(&index) {
            self.find_payloads(&uploads);
        }
        if route == Route::UserData && project.config.payload.url.is_some() {
            // Keeps most web servers from listing the names.
            self.add(&index, b"")?;
        }

        let compared = project
            .machines
            .par_iter()
            .map(|machine| self.compare_machine(project, machine, prefix, route));
        // Collected in order, so that the error is that of the first node which has one.
        let compared = compared
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let (mut all_added, mut statuses) = (Vec::new(), BTreeMap::new());
        let mut note = |node: &str, status| {
            let so_far = statuses.entry(node.to_owned()).or_insert(status);
            if *so_far != status {
                *so_far = Status::Changed;
            }
        };
        for (machine, (added, files)) in project.machines.iter().zip(compared) {
            files
                .iter()
                .for_each(|(_, wanted)| note(&machine.name, wanted.status));
            all_added.push(added);
            self.wanted.extend(files);
        }
        for path in self
            .stale()
            .filter(|path| **path != index && !is_payload(path, &self.listed[*path]))
        {
            if let Some((node, _)) = path
                .strip_prefix(prefix)
                .and_then(|path| path.split_once('/'))
            {
                note(node, Status::Gone);
            }
        }
        let mut changed = self
            .wanted
            .iter()
            .filter(|(_, wanted)| wanted.status == Status::Changed);
        changed.try_for_each(|(path, _)| project.sources.protect(Some(&self.folder.join(path))))?;

        let present = project
            .machines
            .iter()
            .filter_map(|machine| statuses.remove_entry(&*machine.name));
        self.nodes = present.map(|(name, status)| (status, name)).collect();
        self.nodes
            .extend(statuses.into_iter().map(|(name, status)| (status, name)));
        Ok(all_added)
    }

    fn compare_machine(
        &self,
        project: &Project,
        machine: &Machine,
        prefix: &str,
        route: Route,
    ) -> Result<(Added, Vec<(String, Wanted)>)> {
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
        Ok((
            Added {
                form: rendered.form,
                payload: rendered.payload.map(|payload| payload.sha256),
            },
            compared,
        ))
    }

    /// Payloads are known by their names, which are their digests.
    fn find_payloads(&mut self, uploads: &str) {
        for entry in fs::read_dir(self.folder.join(uploads))
            .into_iter()
            .flatten()
            .flatten()
        {
            if let Ok(digest) = entry.file_name().to_string_lossy().parse::<Sha256>() {
                self.listed.insert(format!("{uploads}{digest}"), digest);
            }
        }
    }

    pub fn count(&self, status: Status) -> usize {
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
                "note: a running machine never reads its file again; a change counts for machines built from now on"
            );
        }
        if self.count(Status::Gone) > 0 {
            say_line!(
                "note: a node that is gone stays in the cluster until you drain and delete it"
            );
        }
        let lines: String = self
            .nodes
            .iter()
            .map(|(status, name)| format!("{:9} {name}\n", status.to_string()))
            .collect();
        output::print(lines)
    }
}
