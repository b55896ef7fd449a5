//! How one object in the cluster differs from the one that is wanted.

use anyhow::Result;
use serde_json::Value;

use super::client::{Client, Rejection, managers};
use super::field::{self, Field, branches};
use super::history::History;
use super::limits;
use super::wanted::{Share, Wanted};

/// These can change only with the whole StorageClass.
const FIXED_IN_A_CLASS: [&str; 4] = [
    "parameters",
    "provisioner",
    "reclaimPolicy",
    "volumeBindingMode",
];

pub enum Difference {
    /// Cozystack has yet to make the object, or the cluster does not know its kind.
    Awaited,
    Absent {
        path: String,
        verdict: Verdict,
    },
    /// What the API server says against the wanted object.
    Rejected(String),
    Present(Present),
}

#[derive(Clone)]
pub struct Present {
    pub path: String,
    pub live: Value,
    /// With all the changes.
    model: Value,
    pub changes: Vec<Change>,
    /// What cozybake once set, and the cluster file no longer has.
    pub left_over: Vec<String>,
}

#[derive(Clone)]
pub struct Change {
    pub field: Field,
    pub old: Option<Value>,
    pub new: Value,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Due,
    /// It would undo somebody's edit, and this says whose.
    Edited(String),
    /// Why `apply` does not make it.
    Withheld(String),
    /// The setting that no cluster can change.
    Never(&'static str),
}

pub fn compare(client: &Client, history: &History, wanted: &Wanted) -> Result<Difference> {
    let Some(place) = client.locate(&wanted.object)? else {
        return Ok(Difference::Awaited);
    };
    let Some(live) = client.get(&place.path)? else {
        if wanted.share != Share::Whole {
            return Ok(Difference::Awaited);
        }
        let verdict = if history.asked.contains_key(&wanted.title) {
            Verdict::Edited("it was deleted since the last `apply`".into())
        } else {
            Verdict::Due
        };
        let path = place.path;
        return Ok(Difference::Absent { path, verdict });
    };

    let (mut set, model) = (field::set_of(&wanted.object), wanted.object.clone());
    let mut present = Present::new(wanted, place.path, live, model, &set);
    let can_preview = place.honours_dry_run && wanted.share != Share::Keys && !is_class(wanted);
    if can_preview && !present.changes.is_empty() {
        match client.preview(&present.path, &wanted.object) {
            Ok((model, Some(exact))) => {
                set = exact;
                present = Present::new(wanted, present.path, present.live, model, &set);
            }
            Ok((_, None)) => {}
            Err(error) => return Ok(Difference::Rejected(error.downcast::<Rejection>()?.0)),
        }
    }
    present.find_left_over(history, &set);
    limits::impose(wanted, &mut present);
    for change in &mut present.changes {
        if change.verdict == Verdict::Due
            && let Some(how) = history.edit_of(wanted, &present.live, &change.field)
        {
            change.verdict = Verdict::Edited(how);
        }
    }
    Ok(Difference::Present(present))
}

fn is_class(wanted: &Wanted) -> bool {
    wanted.object["kind"] == "StorageClass"
}

impl Present {
    fn new(wanted: &Wanted, path: String, live: Value, model: Value, set: &Value) -> Self {
        let mut present = Self {
            path,
            live,
            model,
            changes: Vec::new(),
            left_over: Vec::new(),
        };
        present.find_changes(wanted, &Field::default(), set);
        // The API drops a namespace from an object whose kind has none.
        let namespace = Field::at("metadata.namespace");
        present.changes.retain(|change| change.field != namespace);
        present
    }

    fn find_changes(&mut self, wanted: &Wanted, from: &Field, set: &Value) {
        for (step, inner) in branches(set) {
            let field = from.then(step);
            let old = field.get(&self.live);
            // The API leaves out many a value that is false, zero or empty.
            let as_written = field.get(&wanted.object).filter(|_| old.is_some());
            let Some(new) = field.get(&self.model).or(as_written) else {
                continue;
            };
            if old == Some(new) {
                continue;
            }
            let is_new_item = old.is_none() && field.key().is_none();
            if !is_new_item && branches(inner).next().is_some() {
                self.find_changes(wanted, &field, inner);
            } else if let (Some(Value::Object(old_keys)), Value::Object(new_keys)) = (old, new) {
                if new_keys.is_empty() {
                    continue;
                }
                // The API would replace this map whole, which removes keys.
                let gone = old_keys.keys().filter(|key| !new_keys.contains_key(*key));
                let gone = Vec::from_iter(gone.map(|key| format!("{field}.{key}")));
                let inner = field::set_of(new);
                self.left_over.extend(gone);
                self.find_changes(wanted, &field, &inner);
            } else {
                self.changes.push(Change {
                    old: old.cloned(),
                    new: new.clone(),
                    field,
                    verdict: Verdict::Due,
                });
            }
        }
    }

    fn find_left_over(&mut self, history: &History, wanted: &Value) {
        for entry in managers(&self.live).filter(|entry| history.is_ours(&self.live, entry)) {
            let mut ours = entry["fieldsV1"].clone();
            if let Some(clear) = ours.get("f:stringData").cloned() {
                ours["f:data"] = clear;
            }
            for field in field::beyond(&Field::default(), &ours, wanted) {
                // Whoever adds an item to a list by a patch comes to own its defaults too.
                let may_be_default = entry["operation"] != "Apply"
                    && field.key().is_some()
                    && field.outside_lists() != field;
                if field.get(&self.live).is_some() && !may_be_default {
                    self.left_over.push(field.to_string());
                }
            }
        }
        self.left_over.sort();
        self.left_over.dedup();
    }

    pub fn due(&self) -> impl Iterator<Item = &Change> {
        let changes = self.changes.iter();
        changes.filter(|change| change.verdict == Verdict::Due)
    }

    /// The object with the changes that are due.
    pub fn changed(&self) -> Value {
        let mut object = self.live.clone();
        for Change { field, new, .. } in self.due() {
            field.set(&mut object, new.clone(), &self.model);
        }
        object
    }

    pub fn must_be_made_anew(&self, wanted: &Wanted) -> bool {
        let is_fixed = |change: &Change| {
            let mut fixed = FIXED_IN_A_CLASS.iter();
            fixed.any(|key| change.field.starts_with(&Field::at(key)))
        };
        is_class(wanted) && self.due().any(is_fixed)
    }
}

impl Difference {
    /// Each with the field that it is about, or none for the object as a whole.
    pub fn verdicts(&mut self) -> Vec<(Option<&Field>, &mut Verdict)> {
        match self {
            Self::Absent { verdict, .. } => vec![(None, verdict)],
            Self::Present(present) => {
                let changes = present.changes.iter_mut();
                Vec::from_iter(changes.map(|change| (Some(&change.field), &mut change.verdict)))
            }
            Self::Awaited | Self::Rejected(_) => Vec::new(),
        }
    }

    pub fn has_work(&self) -> bool {
        match self {
            Self::Awaited => true,
            Self::Absent { verdict, .. } => *verdict == Verdict::Due,
            Self::Rejected(_) => false,
            Self::Present(present) => present.due().next().is_some(),
        }
    }
}
