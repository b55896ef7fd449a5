//! A Terraform module for the cluster. All that comes from the user is data, in cluster.json, and
//! never part of its HCL.

mod bucket;
mod data;
mod edits;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::folder::Update;
use super::launch;
use crate::base::findings::{Findings, bad_input};
use crate::base::{assets, input};
use crate::catalog::provider::Provider;
use crate::config::payload::Payload;
use crate::pipeline::{Project, Route, seed_files};

const DATA: &str = "cluster.json";

pub fn write(project: &Project, folder: &Path) -> Result<()> {
    let cloud = project.config.provider;
    let (groups, required) = match cloud {
        Provider::Aws => ("aws", ""),
        Provider::Oci => ("common", "  compartment_id = \"...\"\n  zone = \"...\"\n"),
        Provider::Openstack => ("common", "  machine_type = \"...\"\n"),
        _ => {
            let hint = "set `provider` to aws, oci or openstack; `cozybake check` prints launch commands for the others";
            return Err(project
                .document
                .refuse(
                    "provider",
                    format!("there is no module for `{cloud}`"),
                    hint,
                )
                .into());
        }
    };
    if let Some((machine, lost)) = project
        .machines
        .iter()
        .find_map(|machine| Some((machine, seed_files::lost_without_them(machine)?)))
    {
        let hint = "leave the static network out: the cloud hands each machine its `ip`";
        return Err(project
            .document
            .refuse(&machine.at, lost.message, hint)
            .into());
    }
    let previous = read_previous(folder, cloud)?;
    let mut update = Update::new(folder)?;
    let has_bucket = bucket::is_wanted(project, previous.as_ref(), &update);
    let template =
        |name: &str| assets::template(&format!("terraform/{name}"), json!({"bucket": has_bucket}));
    let own = |name: &str| template(&format!("{cloud}/{name}"));
    let mut module = vec![
        ("main.tf", own("main.tf")?),
        ("network.tf", own("network.tf")?),
        ("groups.tf", template(&format!("{groups}/groups.tf"))?),
        ("cluster.tf", template("common/cluster.tf")?),
        (
            "variables.tf",
            template("common/variables.tf")? + "\n" + &own("variables.tf")?,
        ),
        (".gitignore", template("common/gitignore")?),
    ];

    let added = update.add_nodes(
        project,
        "nodes/",
        if has_bucket {
            Route::Bucket
        } else {
            Route::UserData
        },
    )?;
    let mut data = data::of(project);
    if has_bucket {
        module.push((
            bucket::FILE,
            template("common/payload.tf")? + "\n" + &own(bucket::FILE)?,
        ));
        bucket::describe(project, &added, &previous.unwrap_or_default(), &mut data);
    }
    update.add(DATA, format!("{data:#}\n").as_bytes())?;
    let mut rewritten = Vec::new();
    for (name, text) in module {
        if update.add_unless_edited(name, text.as_bytes())? {
            say_line!(
                "kept {}, which you have edited",
                folder.join(name).display()
            );
        } else {
            rewritten.push(name);
        }
    }
    // Without a bucket, this one is about to be removed.
    if update.is_listed(bucket::FILE) && !update.is_edited(bucket::FILE) {
        rewritten.push(bucket::FILE);
    }
    edits::check(project, folder, &rewritten, has_bucket)?;
    update.apply()?;
    say!("{}", data::warnings(project));
    say_line!("nodes in {}: {}", folder.display(), update.summary());
    say!("{}", launch::upload_note(project, &folder.join("nodes")));
    if !has_bucket
        && cloud.has_bucket()
        && matches!(
            project.config.payload,
            Payload {
                url: None,
                bucket: None
            }
        )
    {
        say_line!(
            "note: user-data holds the cluster's secrets; `payload: {{bucket: true}}` moves them to a private bucket"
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
    say!(
        "Put these in {}, then run `tofu init` and `tofu apply` there:\n  admin_cidrs = [\".../32\"]\n  images = {{ {} }}\n{required}",
        folder.join("terraform.tfvars").display(),
        images.join(", ")
    );
    Ok(())
}

/// What the folder's cluster.json says, if it has one.
fn read_previous(folder: &Path, cloud: Provider) -> Result<Option<Value>> {
    if !folder.join(DATA).is_file() {
        return Ok(None);
    }
    let text = input::read_text(&folder.join(DATA)).map_err(Findings::from)?;
    let Ok(previous) = serde_json::from_str::<Value>(&text) else {
        let message = format!("{} is damaged", folder.join(DATA).display());
        return Err(bad_input(
            message,
            "restore it, or delete it and say with `payload.bucket` whether there is a bucket",
        ));
    };
    // The state and the user's edits belong to that cloud.
    if previous
        .get("provider")
        .is_some_and(|old| *old != json!(cloud))
    {
        let message = format!("{} holds the module for another provider", folder.display());
        return Err(bad_input(message, "give `-o` another folder"));
    }
    Ok(Some(previous))
}
