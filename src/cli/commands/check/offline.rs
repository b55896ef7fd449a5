//! What `check --offline` found.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::Checked;
use crate::base::findings::{Findings, Refusal};
use crate::base::output;
use crate::features::outside::{self, Contact, Survey};

/// Prints the lists, and then fails if there is an outside host.
pub fn report(checked: &Checked, as_json: bool) -> Result<()> {
    let survey = outside::survey(&checked.project, &checked.project.inputs);
    let verdict = verdict(&survey);
    if as_json {
        let mut findings = checked.warnings.clone();
        findings.extend(verdict.clone().err().unwrap_or_default());
        let mut document = super::json::value(&findings, Some(checked));
        document["offline"] = lists(&survey);
        output::print(format!("{document}\n"))?;
    } else {
        output::print(text(&survey))?;
    }
    Ok(verdict?)
}

fn verdict(survey: &Survey) -> Result<(), Findings> {
    let hosts: BTreeSet<_> = survey.outside.iter().map(|it| &it.host).collect();
    let message = match hosts.len() {
        0 => return Ok(()),
        1 => "the cluster would contact 1 outside host".into(),
        count => format!("the cluster would contact {count} outside hosts"),
    };
    Err(Refusal::new(message, "each is listed with the setting that removes it").into())
}

fn text(survey: &Survey) -> String {
    let mut text = String::new();
    for contact in &survey.outside {
        let node = contact.node.as_ref();
        let node = node.map_or(String::new(), |name| format!(" (first on {name})"));
        let Contact {
            host,
            purpose,
            remedy,
            ..
        } = contact;
        text += &format!("{host}: {purpose}{node}\n  {remedy}\n");
    }
    if survey.outside.is_empty() {
        text += "No outside host.\n";
    }
    if !survey.inside.is_empty() {
        let names = Vec::from_iter(survey.inside.iter().map(String::as_str));
        text += &format!("\nTaken for the site's own: {}\n", names.join(", "));
    }
    if !survey.background.is_empty() {
        text +=
            "\nA stock image also asks these, and does without them. Mask the unit to stop it:\n";
        for (host, unit) in &survey.background {
            text += &format!("  {host}: {unit}\n");
        }
    }
    text
}

fn lists(survey: &Survey) -> Value {
    let contact = |it: &Contact| json!({"host": it.host, "purpose": it.purpose, "remedy": it.remedy, "node": it.node});
    json!({
        "outside": survey.outside.iter().map(contact).collect::<Vec<_>>(),
        "inside": survey.inside,
        "background": survey.background,
    })
}
