//! A Terraform module for the cluster. All that comes from the user is data, in cluster.json, and
//! never part of its HCL.

mod balancers;
mod bucket;
mod data;
mod edits;
mod layout;
mod losses;
mod subnets;
mod warnings;

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::folder::Update;
use super::launch;
use crate::base::findings::{Findings, bad_input};
use crate::base::{assets, input};
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;
use crate::pipeline::{Project, Route, seed_files};
use layout::Layout;

const DATA: &str = "cluster.json";

/// `destroy` names the nodes and groups that may lose an instance or a volume.
pub fn write(project: &Project, folder: &Path, destroy: &[String]) -> Result<()> {
    refuse_unsupported(project)?;
    let mut update = Update::new(project, folder)?;
    let cloud = project.config.provider;
    let (previous, old_layout) = read_previous(folder, &update, cloud)?.unzip();
    let layout = Layout::of(project, old_layout.as_ref())?;
    let losses = match &old_layout {
        Some(old_layout) => losses::between(cloud, old_layout, &layout),
        None => Vec::new(),
    };
    losses::require_consent(&losses, destroy)?;
    let uses_bucket = bucket::is_wanted(project, previous.as_ref(), &update);

    let route = if uses_bucket {
        Route::Bucket
    } else {
        Route::UserData
    };
    let added = update.add_nodes(project, "nodes/", route)?;
    let mut data = data::of(project, &layout);
    if uses_bucket {
        bucket::describe(project, &added, &previous.unwrap_or_default(), &mut data);
    }
    update.add(DATA, format!("{data:#}\n").as_bytes())?;

    let mut replaced_or_removed = Vec::new();
    for (name, text) in module_files(cloud, uses_bucket)? {
        if update.add_unless_edited(name, text.as_bytes())? {
            let path = folder.join(name);
            say_line!("kept {}, which you have edited", path.display());
        } else {
            replaced_or_removed.push(name);
        }
    }
    if !uses_bucket && update.is_listed(bucket::FILE) && !update.is_edited(bucket::FILE) {
        replaced_or_removed.push(bucket::FILE);
    }
    edits::check(project, folder, &replaced_or_removed, uses_bucket)?;
    update.apply()?;
    say!("{}", warnings::of(project, &layout));
    if layout.name != project.name() {
        say_line!(
            "note: the cloud's resources keep the name `{}`, as a new one would replace some",
            layout.name
        );
    }
    report(project, folder, &update, uses_bucket)?;
    losses::report(&losses);
    Ok(())
}

/// What `write` would warn of in a new folder, if the provider has a module.
pub fn warnings(cluster: &Cluster) -> Result<Findings> {
    if !cluster.config.provider.has_module() {
        return Ok(Findings::default());
    }
    Ok(warnings::of(cluster, &Layout::of(cluster, None)?))
}

fn refuse_unsupported(project: &Project) -> Result<(), Findings> {
    let cloud = project.config.provider;
    if project.config.join.is_some() {
        let message = "the module makes a whole cluster, with its network and its firewall";
        let hint = "launch these agents with the commands that `cozybake check` prints";
        return Err(project.document.refuse("join", message, hint));
    }
    if !cloud.has_module() {
        let message = format!("there is no module for `{cloud}`");
        let hint = "set `provider` to aws, oci or openstack; \
                    `cozybake check` prints launch commands for the others";
        return Err(project.document.refuse("provider", message, hint));
    }
    // The module delivers only user-data, which cannot carry a static network.
    for machine in &project.machines {
        if let Some(lost) = seed_files::lost_without_them(machine) {
            let hint = "leave the static network out: the cloud hands each machine its `ip`";
            return Err(project.document.refuse(&machine.at, lost.message, hint));
        }
    }
    Ok(())
}

/// The name and text of each file that is the same for every cluster.
fn module_files(cloud: Provider, uses_bucket: bool) -> Result<Vec<(&'static str, String)>> {
    let fill = |path: String| assets::template(&path, json!({"bucket": uses_bucket}));
    let common = |name: &str| fill(format!("terraform/common/{name}"));
    let of_cloud = |name: &str| fill(format!("terraform/{cloud}/{name}"));
    let of_both = |name: &str| anyhow::Ok(common(name)? + "\n" + &of_cloud(name)?);
    let (groups, guards) = match cloud {
        Provider::Aws => (of_cloud("groups.tf")?, of_both("guards.tf")?),
        _ => (common("groups.tf")?, common("guards.tf")?),
    };
    let mut files = vec![
        ("main.tf", of_cloud("main.tf")?),
        ("network.tf", of_cloud("network.tf")?),
        ("groups.tf", groups),
        ("guards.tf", guards),
        ("cluster.tf", common("cluster.tf")?),
        ("variables.tf", of_both("variables.tf")?),
        // These declare their own variables, as an edited variables.tf is kept as it is.
        ("options.tf", of_both("options.tf")?),
        ("balancers.tf", of_both("balancers.tf")?),
        (".gitignore", common("gitignore")?),
    ];
    if uses_bucket {
        files.push((bucket::FILE, of_both(bucket::FILE)?));
    }
    Ok(files)
}

fn report(project: &Project, folder: &Path, update: &Update, uses_bucket: bool) -> Result<()> {
    let (cloud, payload) = (project.config.provider, &project.config.payload);
    say_line!("nodes in {}: {}", folder.display(), update.summary());
    say!("{}", launch::upload_note(project, &folder.join("nodes")));
    let has_chosen = payload.url.is_some() || payload.bucket.is_some();
    if cloud.supports_bucket() && !uses_bucket && !has_chosen {
        say_line!(
            "note: user-data holds the cluster's secrets; \
             `payload: {{bucket: true}}` moves them to a private bucket"
        );
    }
    if !update.is_first() {
        return update.report();
    }
    let images: Vec<_> = project
        .profiles()
        .iter()
        .map(|profile| format!("{:?} = \"...\"", profile.name))
        .collect();
    let clouds_variables = match cloud {
        Provider::Oci => "  compartment_id = \"...\"\n",
        Provider::Openstack => "  machine_type = \"...\"\n",
        _ => "",
    };
    say!(
        "Put these in {}, then run `tofu init` and `tofu apply` there:\n  \
         admin_cidrs = [\".../32\"]\n  images = {{ {} }}\n{clouds_variables}",
        folder.join("terraform.tfvars").display(),
        images.join(", ")
    );
    if let Some(host) = balancers::api_host(project) {
        say_line!("For a load balancer at {host}, add `api_balancer = \"internal\"`.");
    }
    if !balancers::ingress_nodes(project).is_empty() {
        say_line!("For one in front of the ingress, add `ingress_balancer = \"public\"`.");
    }
    Ok(())
}

/// What the folder's cluster.json says, if it has one.
fn read_previous(
    folder: &Path,
    update: &Update,
    cloud: Provider,
) -> Result<Option<(Value, Layout)>> {
    let path = folder.join(DATA);
    let unusable = |why: &str| {
        bad_input(
            format!(
                "{} is {why}, so what a change would destroy is not known",
                path.display()
            ),
            "restore it; or copy one from a new folder, and read the plan before you apply",
        )
    };
    if !path.is_file() {
        let traces = ["terraform.tfstate", ".terraform", ".terraform.lock.hcl"];
        let is_in_use = traces.iter().any(|name| folder.join(name).exists());
        if is_in_use && update.is_listed(DATA) {
            return Err(unusable("missing"));
        }
        return Ok(None);
    }
    let text = input::read_text(&path).map_err(Findings::from)?;
    let previous: Value = serde_json::from_str(&text).map_err(|_| unusable("damaged"))?;
    // The state and the user's edits belong to that cloud.
    if previous
        .get("provider")
        .is_some_and(|old| *old != json!(cloud))
    {
        let message = format!("{} holds the module for another provider", folder.display());
        return Err(bad_input(message, "give `-o` another folder"));
    }
    let layout = Layout::deserialize(&previous).map_err(|_| unusable("damaged"))?;
    Ok(Some((previous, layout)))
}
