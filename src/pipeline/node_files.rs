//! One machine's files: its plan is made, moved to a payload if there is one, and rendered to fit.

use anyhow::Result;

use super::{Project, seed_files};
use crate::base::values::Sha256;
use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::features;
use crate::features::payload::Source;
use crate::plan::Plan;
use crate::render::payload::{self, Payload};
use crate::render::{self, Form, Written, too_large};

/// Left free in the module's user-data: the real URL is longer than its placeholder, and Terraform's gzip is weaker.
const MODULE_RESERVE: usize = 1024;

const PLACEHOLDER_FOLDER: &str = "https://bucket.invalid";

/// How a machine's files get to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Seed media and network boot, which carry everything, in the plain form.
    Medium,
    /// The provider's user-data, and a payload if there is a `payload.url`.
    UserData,
    /// The provider's user-data, and a payload in the Terraform module's bucket.
    Bucket,
}

pub struct NodeFiles {
    /// `user-data` or `config.ign`, with its bytes.
    pub main: (&'static str, Vec<u8>),
    /// What user-data cannot carry.
    pub seed_files: Vec<(&'static str, Vec<u8>)>,
    pub payload: Option<Payload>,
    pub form: Form,
    /// What the provider will count.
    pub size: usize,
}

impl NodeFiles {
    pub fn files(&self) -> impl Iterator<Item = &(&'static str, Vec<u8>)> {
        std::iter::once(&self.main).chain(&self.seed_files)
    }
}

pub fn node_files(project: &Project, machine: &Machine, route: Route) -> Result<NodeFiles> {
    let Project { cluster, inputs, .. } = project;
    let mut plan = features::plan(cluster, inputs, machine)?;
    let mut payload = None;
    if let Some((source, moved)) = move_to_payload(cluster, &plan, route)? {
        plan = features::payload::loader_plan(cluster, inputs, machine, &source)?;
        payload = Some(moved);
    }

    let mut limit = cluster.limit();
    let written = match route {
        Route::Medium => Written::new(Form::Plain, render::plain(&plan)?),
        Route::UserData => render::fit(&plan, limit)?,
        Route::Bucket => {
            limit.bytes = limit.bytes.saturating_sub(MODULE_RESERVE);
            render::fit_template(&plan, limit)?
        }
    };
    let Written { form, bytes, size } = written;
    if route != Route::Medium && size > limit.bytes {
        let remedy = remedy(cluster, machine, payload.is_some());
        return Err(too_large::error(&machine.name, size, limit, &plan, remedy));
    }

    let name = match plan.format {
        Format::CloudInit => "user-data",
        Format::Ignition => "config.ign",
    };

    Ok(NodeFiles { main: (name, bytes), seed_files: seed_files::of(cluster, machine), payload, form, size })
}

/// Nothing, where the machine's one file carries the whole plan.
fn move_to_payload(cluster: &Cluster, plan: &Plan, route: Route) -> Result<Option<(Source, Payload)>> {
    let (folder, needs_role) = match (route, &cluster.config.payload.url) {
        (Route::Medium, _) | (Route::UserData, None) => return Ok(None),
        (Route::UserData, Some(url)) => (url.as_str(), url.is_s3()),
        (Route::Bucket, _) => (PLACEHOLDER_FOLDER, cluster.config.provider == Provider::Aws),
    };
    let payload = payload::write(plan)?;
    let source = Source { url: format!("{folder}/{}", payload.sha256), sha256: payload.sha256.clone(), needs_role };
    Ok(Some((source, payload)))
}

/// What the module replaces with the object's real URL.
pub fn placeholder_url(payload: &Sha256) -> String {
    format!("{PLACEHOLDER_FOLDER}/{payload}")
}

/// For a file that does not fit.
fn remedy(cluster: &Cluster, machine: &Machine, has_payload: bool) -> &'static str {
    match (has_payload, machine.profile.format) {
        (true, Format::CloudInit) => {
            "move large files from your cloud-config to `host.files`, which travel in the payload, or list fewer keys and CAs"
        }
        (true, Format::Ignition) => "list fewer `host.ca_certificates`",
        _ if cluster.secrets.is_none() => "give fewer keys, or run `cozybake init` and set `payload.url` in its file",
        (false, Format::Ignition) if machine.static_network.is_some() => {
            "boot it from `cozybake iso`, which has no limit"
        }
        _ if cluster.config.provider.has_bucket() => {
            "set `payload: {bucket: true}` and launch with `cozybake terraform`, or set `payload: {url: ...}` to a \
             web server of yours; see docs/payloads.md"
        }
        _ => "set `payload: {url: ...}` to a web server of yours, which lifts the limit; see docs/payloads.md",
    }
}
