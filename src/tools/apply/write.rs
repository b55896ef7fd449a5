//! Making the changes that the user has agreed to.
//!
//! Time has passed since the survey, so each object is read again. Of what then differs, only what
//! was shown is written. Objects are written in turn, as one may free a name or port for the next.

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};

use super::client::{Client, Rejection};
use super::compare::{Difference, Present, Verdict, compare};
use super::field;
use super::history::History;
use super::needs::Need;
use super::patience::{Patience, insist};
use super::wanted::Wanted;
use crate::pipeline::Project;

const CILIUM_API: &str = "ConfigMap/cozy-system/cozystack";
const PLATFORM_RELEASE: &str =
    "/apis/helm.toolkit.fluxcd.io/v2/namespaces/cozy-system/helmreleases/cozystack-platform";

pub struct Writer<'a, 'h> {
    pub client: &'a Client,
    pub project: &'a Project,
    pub history: &'a mut History<'h>,
}

impl Writer<'_, '_> {
    /// In rounds, as one object may bring the kind or the namespace of another. Returns how many
    /// the API server rejected.
    pub fn write_all(
        &mut self,
        objects: &[(Wanted, Difference)],
        patience: &Patience,
    ) -> Result<usize> {
        let mut pending = Vec::from_iter(objects.iter().filter(|(_, shown)| shown.has_work()));
        let mut rejected = 0;
        patience.until(|| {
            let mut obstacle = None;
            for entry @ (wanted, shown) in std::mem::take(&mut pending) {
                patience.go_on()?;
                match self.write(wanted, shown) {
                    Ok(()) => {}
                    Err(error) if error.is::<Rejection>() => {
                        say_line!("error: {}: {error:#}", wanted.title);
                        rejected += 1;
                    }
                    Err(error) => {
                        obstacle.get_or_insert(error.context(wanted.title.clone()));
                        pending.push(entry);
                    }
                }
            }
            obstacle.map_or(Ok(()), Err)
        })?;
        Ok(rejected)
    }

    fn write(&mut self, wanted: &Wanted, shown: &Difference) -> Result<()> {
        let mut now = self.look_again(wanted, shown)?;
        for (field, verdict) in now.verdicts() {
            if *verdict == Verdict::Due
                && let Some(need) = Need::of(self.project, wanted, field)
            {
                need.require(self.client, self.project)?;
            }
        }
        match &now {
            Difference::Awaited => bail!("the cluster does not have it, or its kind, yet"),
            Difference::Rejected(why) => return Err(anyhow!(Rejection(why.clone()))),
            _ if !now.has_work() => say_line!("left {}, which has changed meanwhile", wanted.title),
            Difference::Absent { path, .. } => {
                self.client.put(path, &wanted.object)?;
                say_line!("created {}", wanted.title);
            }
            Difference::Present(present) if present.must_be_made_anew(wanted) => {
                self.make_anew(wanted, present)?;
                say_line!("made {} anew", wanted.title);
            }
            Difference::Present(present) => {
                let patch = field::merge_patch(&present.live, &present.changed());
                self.client.merge(&present.path, &present.live, patch)?;
                say_line!("changed {}", wanted.title);
            }
        }
        if wanted.title == CILIUM_API {
            insist(|| self.render_platform_again())?;
        }
        self.remember(wanted, &now);
        Ok(())
    }

    fn look_again(&self, wanted: &Wanted, shown: &Difference) -> Result<Difference> {
        // Comparing again would cost a second dry run.
        if let Difference::Present(present) = shown
            && self.client.get(&present.path)?.as_ref() == Some(&present.live)
        {
            return Ok(Difference::Present(present.clone()));
        }
        let mut now = compare(self.client, self.history, wanted)?;
        keep_to(shown, &mut now);
        Ok(now)
    }

    /// For an object that has no changes due, or has had them made.
    pub fn remember(&mut self, wanted: &Wanted, difference: &Difference) {
        match difference {
            Difference::Absent {
                path,
                verdict: Verdict::Due,
            } => self.history.remember(wanted, path, &[]),
            Difference::Present(present) => {
                let mut unwritten = Vec::new();
                for change in &present.changes {
                    if let Verdict::Withheld(_) | Verdict::Never(_) = change.verdict {
                        unwritten.push(&change.field);
                    }
                }
                self.history.remember(wanted, &present.path, &unwritten);
            }
            _ => {}
        }
    }

    fn make_anew(&mut self, wanted: &Wanted, present: &Present) -> Result<()> {
        let mut class = present.changed();
        if let Some(metadata) = class["metadata"].as_object_mut() {
            metadata.retain(|key, _| ["name", "labels", "annotations"].contains(&key.as_str()));
        }
        if let Some(keys) = class.as_object_mut() {
            // Given, a default would count as ours.
            keys.retain(|key, value| key != "reclaimPolicy" || value != "Delete");
        }
        let mut trial = class.clone();
        trial["metadata"]["name"] = "cozybake-trial".into();
        let (folder, _) = present.path.rsplit_once('/').expect("it is a path");
        self.client
            .preview(&format!("{folder}/cozybake-trial"), &trial)?;

        // If this run ends in between, the next must not take the gap for an admin's wish.
        self.history.asked.remove(&wanted.title);
        self.history.save(self.client)?;
        self.client.delete(&present.path, &present.live)?;
        insist(|| self.client.put(&present.path, &class))
    }

    /// The platform's chart reads Cilium's address only when Flux renders it.
    fn render_platform_again(&self) -> Result<()> {
        let Some(release) = self.client.get(PLATFORM_RELEASE)? else {
            return Ok(());
        };
        let token: &Value = &release["metadata"]["resourceVersion"];
        let annotations =
            json!({"reconcile.fluxcd.io/requestedAt": token, "reconcile.fluxcd.io/forceAt": token});
        let patch = json!({"metadata": {"annotations": annotations}});
        self.client.merge(PLATFORM_RELEASE, &release, patch)
    }
}

/// Leaves due only what was shown as due, against the value that was shown.
fn keep_to(shown: &Difference, now: &mut Difference) {
    let not_shown = || Verdict::Withheld("it was not shown".into());
    match (shown, now) {
        (Difference::Present(shown), Difference::Present(now)) => {
            for change in &mut now.changes {
                let mut agreed = shown.due();
                if agreed.any(|due| due.field == change.field && due.old == change.old) {
                    change.verdict = Verdict::Due;
                } else if change.verdict == Verdict::Due {
                    change.verdict = not_shown();
                }
            }
        }
        (Difference::Present(_), Difference::Absent { verdict, .. }) => *verdict = not_shown(),
        (Difference::Absent { .. }, Difference::Absent { verdict, .. }) => *verdict = Verdict::Due,
        // All its fields were shown.
        _ => {}
    }
}
