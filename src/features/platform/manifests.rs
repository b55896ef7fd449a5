//! The user's own Kubernetes objects, applied after cozybake's.

use anyhow::Result;

use crate::base::findings::{Findings, Refusal};
use crate::base::input;
use crate::base::yaml::{Document, Report};
use crate::cluster::Cluster;
use crate::config::manifests::Manifest;
use crate::engine::{self, Engine};
use crate::features::{Draft, objects};
use crate::plan::File;

/// The files among the manifests, in order.
pub fn read(cluster: &Cluster, report: &mut Report) -> Vec<File> {
    let read = |(index, manifest): (usize, &Manifest)| {
        let (Manifest::File(named), at) = (manifest, format!("manifests.{index}")) else {
            return None;
        };
        let path = cluster.path_of(named);
        let text = if named.to_string_lossy().contains("://") {
            Err(Refusal::new(
                "a download needs a checksum",
                "write `{url: ..., sha256: ...}`",
            ))
        } else {
            input::read_text(&path)
        };
        let text = report.accept(at, text)?;
        report
            .include(check(&path.display().to_string(), &text))
            .map(|()| File::private(text))
    };
    cluster
        .config
        .manifests
        .iter()
        .enumerate()
        .filter_map(read)
        .collect()
}

fn check(file: &str, text: &str) -> Result<(), Findings> {
    let documents = Document::parse_all(Some(file), text)?;
    if documents.is_empty() {
        return Err(Refusal::new(
            format!("{file} holds no object"),
            "remove it from `manifests`",
        )
        .into());
    }
    match documents.iter().find(|document| {
        document
            .root
            .get("apiVersion")
            .and(document.root.get("kind"))
            .is_none()
    }) {
        Some(document) => Err(document.refuse(
            "",
            "this is not a Kubernetes object",
            "give it `apiVersion` and `kind`",
        )),
        None => Ok(()),
    }
}

pub(super) fn check_cloud_controller(cluster: &Cluster, report: &mut Report) {
    let engine = engine::of(&cluster.config);
    if engine.awaits_cloud_controller(cluster) && cluster.config.manifests.is_empty() {
        report.warn(
            format!("{}.server_config", engine.facts().name),
            "every node stays tainted, and the platform waits, until a cloud controller of your own runs",
            "add it to `manifests`",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let cluster = draft.cluster;
    if !draft.machine.is_founder || cluster.config.manifests.is_empty() {
        return Ok(());
    }
    draft.scripts.push("manifests");
    // A cloud controller among them must run before anything that waits for a pod.
    let folder = if engine::of(&cluster.config).awaits_cloud_controller(cluster) {
        "24-own.manifests"
    } else {
        "90-own.manifests"
    };
    let mut files = draft.inputs.manifests.iter();
    for (index, manifest) in cluster.config.manifests.iter().enumerate() {
        let (ending, file) = match manifest {
            Manifest::File(_) => ("yaml", files.next().expect("each file was read").clone()),
            Manifest::Download { url, sha256 } => {
                ("url", File::private(format!("{url} {sha256}\n")))
            }
        };
        draft.plan.add_file(
            format!("{}/{folder}/{index:04}.{ending}", objects::FOLDER),
            file,
        )?;
    }
    Ok(())
}
