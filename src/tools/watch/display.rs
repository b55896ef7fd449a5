//! Progress as a live display, as plain lines, or as JSON lines.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use super::progress::{Late, Progress, Tally};
use crate::base::output;
use crate::cluster::Cluster;
use crate::features::platform::welcome::{TOKEN_COMMAND, dashboard_host};

const MAX_NAMED: usize = 15;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Waiting,
    Ready,
    Timeout,
}

enum Style {
    Live(ProgressBar),
    Lines,
    Json,
}

pub struct Display<'a> {
    cluster: &'a Cluster,
    style: Style,
    start: Instant,
    /// What was last printed, without its time.
    shown: String,
}

impl<'a> Display<'a> {
    pub fn new(cluster: &'a Cluster, as_json: bool, start: Instant) -> Self {
        let terminal = ProgressDrawTarget::stdout();
        let style = match (as_json, terminal.is_hidden()) {
            (true, _) => Style::Json,
            (false, true) => Style::Lines,
            (false, false) => {
                let layout = ProgressStyle::with_template("{spinner} {elapsed_precise}\n{msg}")
                    .expect("a valid template");
                let bar = ProgressBar::with_draw_target(None, terminal).with_style(layout);
                bar.enable_steady_tick(Duration::from_millis(200));
                Style::Live(bar)
            }
        };
        Self {
            cluster,
            style,
            start,
            shown: String::new(),
        }
    }

    pub fn show(&mut self, progress: &Progress, state: State) -> Result<()> {
        let elapsed = self.start.elapsed();
        let text = match &self.style {
            Style::Live(bar) => {
                bar.set_message(panel(progress));
                if state == State::Waiting {
                    return Ok(());
                }
                bar.finish();
                "\n".into()
            }
            Style::Lines => self.if_new(summary(progress), |line| {
                format!("{:>7}  {line}\n", clock(elapsed))
            }),
            Style::Json => {
                let mut event = json!(progress);
                event["state"] = json!(state);
                if state == State::Ready && self.cluster.config.cozystack.creates_package() {
                    event["dashboard"] =
                        json!({"url": dashboard(self.cluster), "token_command": TOKEN_COMMAND});
                }
                self.if_new(event.to_string(), |_| {
                    event["seconds"] = elapsed.as_secs().into();
                    format!("{event}\n")
                })
            }
        };
        // With a context, a reader that went away is a failure: exit status 0 must mean ready.
        output::print(text).context("writing progress")
    }

    fn if_new(&mut self, news: String, print: impl FnOnce(&str) -> String) -> String {
        let text = if news == self.shown {
            String::new()
        } else {
            print(&news)
        };
        self.shown = news;
        text
    }
}

pub fn clock(time: Duration) -> String {
    format!("{}m{:02}s", time.as_secs() / 60, time.as_secs() % 60)
}

fn count(tally: &Tally) -> String {
    format!("{} of {}", tally.ready, tally.total)
}

fn summary(progress: &Progress) -> String {
    let Some(api) = &progress.api else {
        return format!("no API: {}", progress.api_errors.join("; "));
    };
    let [nodes, packages, releases, pools] = progress.tallies().map(|(_, tally)| count(tally));
    let registered = progress.nodes_registered;
    let mut line = format!(
        "API up at {api}; nodes {nodes} Ready, {registered} registered; Packages {packages}; HelmReleases {releases}"
    );
    if progress.pools.total > 0 {
        line += &format!("; pools {pools}");
    }
    line
}

fn panel(progress: &Progress) -> String {
    let api = progress.api.as_ref().map_or_else(
        || progress.api_errors.join(&format!("\n{:14}", "")),
        |api| format!("up at {api}"),
    );
    let rows = progress.tallies().map(|(kind, tally)| {
        let filled = (tally.ready * 20).checked_div(tally.total).unwrap_or(0);
        let first = tally.waiting.first().map_or(String::new(), |late| {
            format!("  {}: {}", late.name, late.reason)
        });
        format!(
            "\n{:14}[{:.<20}] {}{first}",
            format!("{kind}s"),
            "#".repeat(filled),
            count(tally)
        )
    });
    let shown = if progress.pools.total > 0 {
        &rows[..]
    } else {
        &rows[..3]
    };
    format!("{:14}{api}{}", "API", shown.concat())
}

/// One indented line for each thing that stands in the way.
pub fn obstacles(cluster: &Cluster, progress: &Progress) -> String {
    let mut lines = progress.api_errors.clone();
    if progress.api.is_none() && progress.nodes.total > 0 {
        lines.push("when the API last answered:".into());
    }
    for (kind, tally) in progress.tallies() {
        let line = |Late {
                        name,
                        reason,
                        message,
                    }: &Late| format!("{kind} {name}: {reason}: {message}");
        lines.extend(tally.waiting.iter().take(MAX_NAMED).map(line));
        if tally.waiting.len() > MAX_NAMED {
            lines.push(format!(
                "and {} more {kind}s; `--json` lists them",
                tally.waiting.len() - MAX_NAMED
            ));
        }
    }
    if !progress.installed {
        let founder = cluster.servers().next();
        let founder = founder.map_or("the first server", |server| &server.name);
        lines.push(format!(
            "{founder} has not reported the platform as installed; `cozybake-node status` there says why"
        ));
    } else if lines.is_empty() {
        lines.push("more nodes or releases are still arriving".into());
    }
    lines.iter().flat_map(|line| ["\n  ", line]).collect()
}

fn dashboard(cluster: &Cluster) -> String {
    format!("https://{}", dashboard_host(cluster))
}

pub fn welcome(cluster: &Cluster, progress: &Progress) -> String {
    let settings = &cluster.config.cozystack;
    if !settings.creates_package() {
        return "The operator is ready. The Platform Package is left to you.\n".into();
    }
    let needs = if settings.ingress {
        "its name points at the ingress"
    } else {
        "the root tenant's ingress is turned on"
    };
    // A kubeconfig takes the first address, which may not be the one that answered.
    let is_first = |url: &&String| super::urls(cluster, None).is_ok_and(|urls| urls[0] == **url);
    let server = progress
        .api
        .as_ref()
        .filter(|url| !is_first(url))
        .map(|url| format!(" --server {url}"))
        .unwrap_or_default();
    format!(
        "Cozystack is ready.\nDashboard: {} (once {needs})\nIts token:\n  \
         cozybake kubeconfig{server} -o kubeconfig && export KUBECONFIG=$PWD/kubeconfig\n  {TOKEN_COMMAND}\n",
        dashboard(cluster)
    )
}
