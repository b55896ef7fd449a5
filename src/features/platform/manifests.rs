//! The user's own Kubernetes objects, applied after cozybake's.

use anyhow::Result;

use crate::base::findings::{Findings, Refusal, unless_secret};
use crate::base::input;
use crate::base::values::is_word;
use crate::base::yaml::{Document, Node, Report};
use crate::cluster::Cluster;
use crate::config::manifests::Manifest;
use crate::engine;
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
        let warnings = report.include(check(&path.display().to_string(), &text))?;
        report.findings.extend(warnings);
        Some(File::private(text))
    };
    cluster
        .config
        .manifests
        .iter()
        .enumerate()
        .filter_map(read)
        .collect()
}

/// Gives the warnings.
fn check(file: &str, text: &str) -> Result<Findings, Findings> {
    let documents = Document::parse_all(Some(file), text)?;
    if documents.is_empty() {
        return Err(Refusal::new(
            format!("{file} holds no object"),
            "remove it from `manifests`",
        )
        .into());
    }
    let mut findings = Findings::default();
    for document in &documents {
        let mut report = Report::new(document);
        check_object(&document.root, &mut report);
        findings.extend(report.findings);
    }
    findings.into_result()
}

fn check_object(object: &Node, report: &mut Report) {
    let text = |path| object.at(path).and_then(Node::text_unless_null);
    let (Some(_), Some(kind)) = (text("apiVersion"), text("kind")) else {
        return report.error(
            "",
            "this is not a Kubernetes object",
            "give it `apiVersion` and `kind`",
        );
    };
    if !is_word(kind, 63, "-") || !kind.starts_with(char::is_uppercase) {
        let message = format!("{} does not look like a kind", unless_secret(kind));
        report.warn("kind", message, "write it like `ConfigMap`");
    }
    if text("metadata.name").is_none() && !kind.ends_with("List") {
        report.warn(
            "metadata",
            "the first server cannot apply an object that has no name",
            "give it `metadata.name`",
        );
    }
}

pub(super) fn check_cloud_controller(cluster: &Cluster, report: &mut Report) {
    let engine = engine::of(&cluster.config);
    if engine.awaits_cloud_controller(cluster) && cluster.config.manifests.is_empty() {
        report.warn(
            engine.facts().name,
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
