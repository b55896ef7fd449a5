//! What `check` found, for scripts.

use serde_json::{Value, json};

use super::{Checked, Trial};
use crate::base::findings::{Finding, Findings};
use crate::features::ports;

/// It has the same keys with errors as without, and then no nodes or ports.
pub fn document(findings: &Findings, checked: Option<&Checked>) -> String {
    format!("{}\n", value(findings, checked))
}

pub fn value(findings: &Findings, checked: Option<&Checked>) -> Value {
    let (mut nodes, mut ports) = (Vec::new(), Vec::new());
    if let Some(Checked {
        project, trials, ..
    }) = checked
    {
        nodes.extend(trials.iter().map(node));
        ports.extend(ports::table(project).iter().map(port));
    }
    json!({
        "ok": !findings.has_errors(),
        "findings": findings.in_order().into_iter().map(finding).collect::<Vec<_>>(),
        "nodes": nodes,
        "ports": ports,
    })
}

fn finding(finding: &Finding) -> Value {
    let place = finding.place.as_ref();
    json!({
        "severity": finding.severity(),
        "file": place.map(|place| &*place.file),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
        "message": finding.refusal.message,
        "hint": finding.refusal.hint,
    })
}

fn node(trial: &Trial) -> Value {
    json!({
        "name": trial.name,
        "role": trial.role,
        "address": trial.address,
        "distro": trial.distro,
        "bytes": trial.bytes,
        "limit": trial.limit,
        "form": trial.form.to_string(),
        "payload": trial.has_payload,
        "launch": trial.launch,
    })
}

fn port(port: &ports::Port) -> Value {
    json!({
        "protocol": port.protocol,
        "first": port.first,
        "last": port.last,
        "from": port.from.to_string(),
        "to": port.to.to_string(),
        "purpose": port.purpose,
    })
}
