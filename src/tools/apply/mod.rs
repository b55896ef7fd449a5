//! Brings a running cluster's platform to the cluster file: see docs/changing.md.

mod client;
mod compare;
mod field;
mod growth;
mod history;
mod left_over;
mod limits;
mod needs;
mod nodes;
mod patience;
mod policy;
mod show;
mod survey;
mod upgrade;
mod wanted;
mod write;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::watch::Api;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Endpoint;
use crate::pipeline::Project;
use client::Client;
use compare::{Difference, Verdict};
use patience::Patience;
use survey::Survey;
use write::Writer;

/// Far enough for each request to get its longest wait.
const A_DAY: Duration = Duration::from_secs(24 * 3600);

pub struct Options<'a> {
    pub server: Option<&'a Endpoint>,
    pub is_dry_run: bool,
    pub asks: bool,
    /// The admins' edits that may be undone.
    pub overwrite: &'a [String],
    pub timeout: Duration,
}

pub fn run(project: &Project, options: &Options) -> Result<()> {
    let server = Api::new(project, options.server, Instant::now() + A_DAY)?.connect()?;
    let client = Client::new(server);
    growth::close_if_left_open(&client, options.is_dry_run)?;

    let mut survey = Survey::take(&client, project)?;
    overwrite(&mut survey, options.overwrite);
    output::print(show::survey(&survey))?;
    // A server that is built from such a file could not join, or would split the network.
    ensure!(
        survey.never.is_empty(),
        "nothing was applied: put {} back as the cluster has it",
        survey.never.join(" and ")
    );
    let objects = survey.objects.iter();
    let mut rejected = objects
        .filter(|(_, found)| matches!(found, Difference::Rejected(_)))
        .count();
    if !options.is_dry_run {
        if options.asks {
            ask(&mut survey)?;
        }
        rejected += carry_out(&client, project, &mut survey, options.timeout)?;
    }
    ensure!(
        rejected == 0,
        "the API server rejects {rejected} of the objects"
    );
    Ok(())
}

fn overwrite(survey: &mut Survey, names: &[String]) {
    let mut edits = survey.edits();
    for name in names {
        match edits.iter_mut().find(|(edit, _)| edit == name) {
            Some((_, verdict)) => **verdict = Verdict::Due,
            None => say_line!("warning: there is no edit of {name} to overwrite"),
        }
    }
}

fn ask(survey: &mut Survey) -> Result<()> {
    if !io::stdin().is_terminal() {
        if survey.has_work() {
            let hint = "add `--yes` to apply this, or `--dry-run` to only show it";
            return Err(bad_input("there is no terminal to ask on", hint));
        }
        return Ok(());
    }
    if survey.has_work() {
        ensure!(agrees("Apply this?")?, "nothing was applied");
    }
    for (name, verdict) in survey.edits() {
        if agrees(&format!("Undo the edit of {}?", name.escape_debug()))? {
            *verdict = Verdict::Due;
        }
    }
    Ok(())
}

fn agrees(question: &str) -> Result<bool> {
    say!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Returns how many objects the API server rejected.
fn carry_out(
    client: &Client,
    project: &Project,
    survey: &mut Survey,
    timeout: Duration,
) -> Result<usize> {
    let (patience, has_work) = (Patience::new(timeout)?, survey.has_work());
    if !survey.joiners.is_empty() {
        growth::admit(client, project, &survey.joiners, &patience)?;
        say_line!("every server has joined");
    }
    let history = &mut survey.history;
    let mut writer = Writer {
        client,
        project,
        history,
    };
    for (wanted, difference) in &survey.objects {
        if !difference.has_work() {
            writer.remember(wanted, difference);
        }
    }
    let rejected = writer.write_all(&survey.objects, &patience);
    let saved = patience::insist(|| survey.history.save(client));
    let rejected = rejected?;
    saved?;
    if has_work {
        say_line!("Cozystack takes it from here; `cozybake wait` follows it");
    }
    Ok(rejected)
}
