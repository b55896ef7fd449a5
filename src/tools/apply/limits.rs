//! The changes that `apply` never makes: those that uninstall something, and those that no running
//! cluster survives.

use serde_json::Value;

use super::client::items;
use super::compare::{Change, Present, Verdict};
use super::field::Field;
use super::wanted::{PACKAGE, Wanted};
use crate::features::aspects::RANGES;

pub const VALUES: &str = "spec.components.platform.values";
const POOL: &str = "LinstorSatelliteConfiguration/cozybake-pool";
const TURNS_OFF: &str = "turning something off uninstalls it, with its data";

pub fn impose(wanted: &Wanted, present: &mut Present) {
    let kind = &wanted.object["kind"];
    for change in &mut present.changes {
        if let Some(setting) = fixed_setting(wanted, change) {
            change.verdict = Verdict::Never(setting);
            continue;
        }
        let (old, new) = (change.old.clone().unwrap_or_default(), change.new.clone());
        let (was_on, key) = (old == true, change.field.key());
        if kind == "Package" && key == Some("enabledPackages") {
            for package in missing(&old, &new) {
                present
                    .left_over
                    .push(format!("{package} in {}", change.field));
            }
            change.new = [items(&old), &missing(&new, &old)].concat().into();
        } else if kind == "Package" && key == Some("disabledPackages") {
            if !missing(&new, &old).is_empty() {
                change.verdict = Verdict::Withheld(TURNS_OFF.into());
            }
        } else if new == false
            && ((kind == "Package" && key == Some("enabled")) || (kind == "Tenant" && was_on))
        {
            change.verdict = Verdict::Withheld(TURNS_OFF.into());
        }
    }
    present
        .changes
        .retain(|change| change.old.as_ref() != Some(&change.new));
}

fn fixed_setting(wanted: &Wanted, change: &Change) -> Option<&'static str> {
    if wanted.title == POOL && change.field.starts_with(&Field::at("spec.storagePools")) {
        let has_other_backend = change.old.as_ref().is_some_and(|old| {
            old[0].get("zfsPool").is_some() != change.new[0].get("zfsPool").is_some()
        });
        return has_other_backend.then_some("storage.backend");
    }
    let is_range = |key| change.field == Field::at(&format!("{VALUES}.networking.{key}"));
    let range = RANGES.iter().find(|(key, _)| is_range(key));
    range
        .filter(|_| wanted.title == PACKAGE)
        .map(|found| found.1)
}

/// The items of `list` that `other` lacks.
fn missing(list: &Value, other: &Value) -> Vec<Value> {
    let mut missing = items(list).to_vec();
    missing.retain(|item| !items(other).contains(item));
    missing
}
