//! Writes a new cluster file with its secrets, and says what it still lacks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::yaml::Map;
use crate::config::secrets::Secrets;
use crate::config::{new_file, schema};
use crate::features::host::login;
use crate::pipeline::{self, Project, Route};

/// Writes the cluster file, its secrets and its schema. Overwrites neither of the first two, and
/// writes nothing that would fail `check`, except for its size, whose remedy is a setting in the
/// file.
pub fn create(
    file: &Path,
    settings: Map,
    mut secrets: Secrets,
    secrets_file: Option<&Path>,
    own_profiles: &[PathBuf],
) -> Result<()> {
    let text = new_file::text(settings);
    output::refuse_existing(file)?;
    let secrets_file = Secrets::path_for_new(file, secrets_file)?;
    if secrets_file == Path::new("-") {
        let hint = "name a file; only `cozybake secrets new` can print them";
        return Err(bad_input("new secrets cannot go to `-`", hint));
    }
    let mut project = Project::parse(&text, own_profiles)?;
    secrets.bind(file, Some(project.name().parse()?));
    secrets.engine = project.config.engine;
    project.cluster.secrets = Some(secrets);
    pipeline::node_files(&project, project.first_machine(), Route::Medium)?;
    say!("{}", project.warnings);
    output::create_folder(output::folder_of(file))?;
    output::write(
        Some(&file.with_file_name(schema::FILE_NAME)),
        schema::text().as_bytes(),
    )?;
    project
        .secrets
        .iter()
        .try_for_each(|secrets| secrets.save(&secrets_file))?;
    if let Err(error) = output::create(file, text.as_bytes()) {
        // Nothing has used them, and they would stand in the way of the next try.
        fs::remove_file(&secrets_file)?;
        return Err(error);
    }
    say_line!(
        "wrote {} and {}; back up the secrets, which git ignores",
        file.display(),
        secrets_file.display()
    );
    say!("{}", left_to_set_up(&project));
    // The first server's file is the largest.
    if let Err(too_large) = pipeline::check_size(&project, project.first_machine()) {
        say!("As it stands, `cozybake render` will say:\n{too_large}");
    }
    Ok(())
}

/// What a valid cluster file may lack, and nearly every user wants.
pub fn left_to_set_up(
    Project {
        cluster, inputs, ..
    }: &Project,
) -> String {
    let config = &cluster.config;
    let platform = config.cozystack.creates_package() && config.join.is_none();
    let has_storage = config.storage.nfs.is_some()
        || cluster
            .machines
            .iter()
            .any(|machine| !machine.data_disks.is_empty());
    let has_way_in = cluster
        .machines
        .iter()
        .all(|machine| login::has_way_in(cluster, inputs, machine));
    let lacks = [
        (
            !has_way_in,
            "a way in: `ssh_authorized_keys`, unless you give a key at launch",
        ),
        (
            platform && config.cozystack.root_host.is_none(),
            "a domain: `cozystack.root_host`, or services are published under example.org",
        ),
        (
            platform && !has_storage,
            "storage: `data_disks` on the nodes, or tenants get no volumes",
        ),
        (
            platform && !config.cozystack.ingress,
            "the dashboard: `cozystack.ingress`, with `cozystack.ingress_on_servers` or `load_balancer`",
        ),
    ];
    let lines: String = lacks
        .iter()
        .filter(|(is_lacking, _)| *is_lacking)
        .map(|(_, what)| format!("  - {what}\n"))
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("Not set up in the cluster file:\n{lines}")
    }
}
