//! One machine's files: its plan is made, moved to a payload if there is one, and rendered to fit.

use anyhow::Result;

use super::{Project, seed_files};
use crate::base::values::Sha256;
use crate::catalog::profile::Format;
use crate::catalog::provider::{Limit, Provider};
use crate::cluster::{Cluster, Machine};
use crate::features::host::{backup, head_start};
use crate::features::payload::Source;
use crate::features::{self, Without};
use crate::plan::Plan;
use crate::render::payload::{self, Payload};
use crate::render::{self, Form, Written, too_large};

/// Left free where Terraform fills the URL in: the real URL is longer than its placeholder, and
/// Terraform's gzip is weaker.
const TERRAFORM_RESERVE: usize = 1024;

/// About what the snapshots in a pool add to a compressed file.
const SNAPSHOTS_TAKE: usize = 700;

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
    let Project {
        cluster, inputs, ..
    } = project;
    let render = |without| Attempt::new(project, machine, route, without);
    let mut best = render(Without::Nothing)?;
    let wants_room = !best.fits() || best.written.form == Form::Gzip;
    if wants_room && head_start::applies(cluster, inputs, machine) {
        let smaller = render(Without::HeadStart)?;
        // Text can be pasted where gzip cannot, which matters more than a head start.
        if !best.fits() || smaller.written.form != Form::Gzip {
            best = smaller;
        }
    }
    if !best.fits() {
        best = render(Without::Comforts)?;
    }
    if !best.fits() && backup::restores(inputs, machine) {
        best = render(Without::Platform)?;
    }
    best.into_files(cluster, machine)
}

/// Fails as `node_files` does for user-data, and spares the search for the best file that fits.
pub fn check_size(project: &Project, machine: &Machine) -> Result<()> {
    let smallest = Attempt::new(project, machine, Route::UserData, Without::Comforts)?;
    smallest.into_files(project, machine).map(drop)
}

/// A machine's main file, which may be too large.
struct Attempt {
    plan: Plan,
    payload: Option<Payload>,
    written: Written,
    limit: Limit,
}

impl Attempt {
    fn new(project: &Project, machine: &Machine, route: Route, without: Without) -> Result<Self> {
        let cluster = &project.cluster;
        let whole = features::plan(cluster, &project.inputs, machine, without)?;
        let (plan, payload) = match payload_folder(cluster, route) {
            Some(folder) => {
                let (small, payload) = split(project, machine, whole, folder, route)?;
                (small, Some(payload))
            }
            None => (whole, None),
        };

        let mut limit = cluster.limit();
        let written = match route {
            Route::Medium => {
                limit.bytes = usize::MAX;
                Written::new(Form::Plain, render::plain(&plan)?)
            }
            Route::UserData => render::fit(&plan, limit)?,
            Route::Bucket => {
                limit.bytes = limit.bytes.saturating_sub(TERRAFORM_RESERVE);
                render::fit_template(&plan, limit)?
            }
        };
        Ok(Self {
            plan,
            payload,
            written,
            limit,
        })
    }

    fn fits(&self) -> bool {
        self.written.size <= self.limit.bytes
    }

    fn into_files(self, cluster: &Cluster, machine: &Machine) -> Result<NodeFiles> {
        if !self.fits() {
            return Err(self.too_large(cluster, machine));
        }
        let name = match self.plan.format {
            Format::CloudInit => "user-data",
            Format::Ignition => "config.ign",
        };
        Ok(NodeFiles {
            main: (name, self.written.bytes),
            seed_files: seed_files::of(cluster, machine),
            payload: self.payload,
            form: self.written.form,
            size: self.written.size,
        })
    }

    fn too_large(&self, cluster: &Cluster, machine: &Machine) -> anyhow::Error {
        let size = self.written.size;
        let mut remedy = remedy(cluster, machine, self.payload.is_some()).to_owned();
        let is_near = size - self.limit.bytes < SNAPSHOTS_TAKE;
        if is_near && self.payload.is_none() && backup::keeps_in_pool(cluster, machine) {
            remedy += ". Or do without snapshots on the data disks: `backup: {data_disks: false}`";
        }
        too_large::error(&machine.name, size, self.limit, &self.plan, &remedy)
    }
}

/// Writes a whole plan as a payload, and makes the small plan that fetches it from `folder`.
fn split(
    project: &Project,
    machine: &Machine,
    mut whole: Plan,
    folder: &str,
    route: Route,
) -> Result<(Plan, Payload)> {
    let Project {
        cluster, inputs, ..
    } = project;
    let stay_in_user_data = features::payload::take_files_of_cloud_config(machine, &mut whole);
    // On a web server, only its name protects a payload.
    let has_secret_name = route == Route::UserData;
    let payload = payload::write(&whole, has_secret_name)?;
    let is_in_aws_bucket = route == Route::Bucket && cluster.config.provider == Provider::Aws;
    let source = Source {
        url: format!("{folder}/{}", payload.sha256),
        sha256: payload.sha256.clone(),
        needs_role: is_in_aws_bucket || folder.starts_with("s3://"),
    };
    let mut small = features::payload::loader_plan(cluster, inputs, machine, &source)?;
    for (path, file) in stay_in_user_data {
        small.add_file(path, file)?;
    }
    Ok((small, payload))
}

/// Nothing, where the machine's one file carries the whole plan.
fn payload_folder(cluster: &Cluster, route: Route) -> Option<&str> {
    match route {
        Route::Medium => None,
        Route::UserData => cluster.config.payload.url.as_ref().map(|url| url.as_str()),
        Route::Bucket => Some(PLACEHOLDER_FOLDER),
    }
}

/// What the Terraform module replaces with the object's real URL.
pub fn placeholder_url(payload: &Sha256) -> String {
    format!("{PLACEHOLDER_FOLDER}/{payload}")
}

/// For a file that does not fit.
fn remedy(cluster: &Cluster, machine: &Machine, has_payload: bool) -> &'static str {
    match (has_payload, machine.profile.format) {
        (true, Format::CloudInit) => {
            "move large files from your cloud-config to `host.files`, which travel in the payload \
             unless your cloud-config mentions their paths; or list fewer keys and CAs"
        }
        (true, Format::Ignition) => "list fewer `host.ca_certificates`",
        _ if cluster.secrets.is_none() => {
            "give fewer keys, or run `cozybake init` and set `payload.url` in its file"
        }
        (false, Format::Ignition) if machine.static_network.is_some() => {
            "boot it from `cozybake iso`, which has no limit"
        }
        _ if cluster.config.provider.supports_bucket() => {
            "launch with `cozybake terraform`, and set `payload: {bucket: true}`, which a new folder has anyway; or set \
             `payload: {url: ...}` to a web server of yours; see docs/payloads.md"
        }
        _ => {
            "set `payload: {url: ...}` to a web server of yours, which lifts the limit; see docs/payloads.md"
        }
    }
}
