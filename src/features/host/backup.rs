//! Snapshots of etcd: where servers keep them, and the first server that restores one.

use crate::base::findings::{Findings, Refusal};
use crate::base::yaml::Report;
use crate::cluster::{Cluster, Machine, logins};
use crate::config::Role;
use crate::config::backup::Bucket;
use crate::engine;
use crate::features::Inputs;
use crate::features::draft::Draft;

/// Whether the machine has the backup stage.
pub fn takes_snapshots(cluster: &Cluster, machine: &Machine) -> bool {
    has_bucket(cluster, machine) || keeps_in_pool(cluster, machine)
}

pub(super) fn has_bucket(cluster: &Cluster, machine: &Machine) -> bool {
    machine.role == Role::Server && cluster.config.backup.s3.is_some()
}

pub fn keeps_in_pool(cluster: &Cluster, machine: &Machine) -> bool {
    let is_wanted = cluster.config.backup.data_disks != Some(false);
    machine.role == Role::Server && machine.pool.is_some() && is_wanted
}

pub fn restores(inputs: &Inputs, machine: &Machine) -> bool {
    machine.is_founder && inputs.restore.is_some()
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let backup = &cluster.config.backup;
    let is_asked_for = backup.s3.is_some() || backup.schedule.is_some() || backup.keep.is_some();
    if cluster.config.join.is_some() {
        if is_asked_for || backup.data_disks.is_some() {
            let message = "servers take the snapshots, and a file with `join` has none";
            report.error("backup", message, "remove it");
        }
        return;
    }
    let has_pool = cluster
        .servers()
        .any(|server| keeps_in_pool(cluster, server));
    if backup.data_disks == Some(true) && !has_pool {
        let hint = "give a server `data_disks`, or remove this";
        report.error("backup.data_disks", "no server has `data_disks`", hint);
    }
    match &backup.s3 {
        Some(bucket) => {
            check_endpoint(cluster, bucket, report);
            check_keys(cluster, report);
        }
        None if backup.keep.is_some() => report.error(
            "backup.keep",
            "this counts the snapshots in a bucket, and there is none; data disks keep four",
            "add `backup.s3`, or remove this",
        ),
        None if is_asked_for && !has_pool => report.error(
            "backup.schedule",
            "snapshots have nowhere to go",
            "add `backup.s3`, or give a server `data_disks`",
        ),
        None => {}
    }
}

fn check_endpoint(cluster: &Cluster, bucket: &Bucket, report: &mut Report) {
    let Some(endpoint) = &bucket.endpoint else {
        return;
    };
    let (at, cozystack) = ("backup.s3.endpoint", &cluster.config.cozystack);
    let own = cozystack.root_host.iter().map(|host| format!("s3.{host}"));
    if cozystack.object_storage && own.eq(endpoint.host_str()) {
        report.error(
            at,
            "this is the cluster's own object storage, which is gone whenever a snapshot is needed",
            "use a bucket outside the cluster",
        );
    } else if endpoint.scheme() == "http" {
        let message = "snapshots are encrypted, but anyone on the way could hide or swap them";
        report.warn(at, message, "use https://");
    }
}

fn check_keys(cluster: &Cluster, report: &mut Report) {
    let Some(secrets) = &cluster.secrets else {
        return;
    };
    // The first goes into a header, between quotes.
    let keys = [
        ("backup_access_key", &secrets.backup_access_key, "\"\\,/"),
        ("backup_secret_key", &secrets.backup_secret_key, ""),
    ];
    for (name, key, forbidden) in keys {
        let what = format!("`{name}` in the secrets file");
        let Some(key) = key.as_deref().map(str::trim).filter(|key| !key.is_empty()) else {
            let hint = format!("add `{name}` to the secrets file");
            report.error("backup.s3", "a key of the bucket is missing", hint);
            continue;
        };
        logins::check_expanded(key, "backup.s3", &what, report);
        if key.contains(|c: char| c.is_control() || forbidden.contains(c)) {
            let message = format!("{what} has a character that no such key has");
            report.error("backup.s3", message, "copy it again");
        }
    }
}

/// Whether the first server has a place to restore from.
pub fn check_restore(cluster: &Cluster) -> Result<(), Findings> {
    let refusal = if cluster.secrets.is_none() || cluster.config.join.is_some() {
        Refusal::new(
            "`--restore` needs the cluster file and the secrets that the servers were made from",
            "name that file with `-c FILE`",
        )
    } else if cluster.config.backup.s3.is_none() && cluster.founder().pool.is_none() {
        let first = &cluster.founder().name;
        Refusal::new(
            format!(
                "`{first}` has no `data_disks` and there is no `backup.s3`, so it would find no snapshot"
            ),
            "add `backup.s3`, or move a server that has snapshots on its disks to the top of `nodes`",
        )
    } else {
        return Ok(());
    };
    Err(refusal.into())
}

pub fn add_packages(draft: &mut Draft) {
    let is_needed =
        takes_snapshots(draft.cluster, draft.machine) || restores(draft.inputs, draft.machine);
    // Flatcar takes no packages, and has this one.
    if is_needed && !draft.machine.profile.packages.is_empty() {
        draft.env.add("PACKAGES", "openssl");
    }
}

/// After the founding checks, as restoring must come last among them.
pub fn add(draft: &mut Draft) {
    let (cluster, machine) = (draft.cluster, draft.machine);
    let Some(secrets) = &cluster.secrets else {
        return;
    };
    if !takes_snapshots(cluster, machine) && !restores(draft.inputs, draft.machine) {
        return;
    }
    draft.scripts.push("snapshots");
    draft.env.add("BACKUP_KEY", secrets.derive("backup", ""));
    if let Some(bucket) = &cluster.config.backup.s3 {
        draft.scripts.extend(["s3", "bucket"]);
        let env = &mut draft.env;
        env.add("BUCKET_URL", bucket.url());
        env.add("BUCKET_REGION", bucket.region());
        env.extend("BUCKET_FOLDER", &bucket.folder);
        env.add("BUCKET_KEEP", cluster.config.backup.keep());
        env.extend(
            "BUCKET_ACCESS_KEY",
            secrets.backup_access_key.as_deref().map(str::trim),
        );
        env.extend(
            "BUCKET_SECRET_KEY",
            secrets.backup_secret_key.as_deref().map(str::trim),
        );
    }
    if takes_snapshots(cluster, machine) {
        add_stage(draft);
    }
    if restores(draft.inputs, draft.machine) {
        add_restore(draft);
    }
}

fn add_stage(
    Draft {
        cluster,
        machine,
        env,
        scripts,
        ..
    }: &mut Draft,
) {
    let schedule = cluster.config.backup.schedule.clone().unwrap_or_default();
    scripts.push("backup");
    env.add(
        "SCHEDULE",
        format!("--on-calendar={}", schedule.on_calendar()),
    );
    let options = engine::of(&cluster.config).snapshot_options(machine);
    env.extend("SNAPSHOT_OPTIONS", options);
    if keeps_in_pool(cluster, machine) {
        scripts.push("backup-pool");
    }
    if has_bucket(cluster, machine) {
        scripts.push("backup-bucket");
        // Up to a minute late, servers would give their snapshots different names.
        env.add("SCHEDULE", "--timer-property=AccuracySec=1s");
    }
}

fn add_restore(draft: &mut Draft) {
    draft.scripts.push("restore");
    draft.env.extend("RESTORE", &draft.inputs.restore);
    if draft.machine.pool.is_some() {
        draft.scripts.push("restore-pool");
    }
    if has_bucket(draft.cluster, draft.machine) {
        draft.scripts.push("restore-bucket");
    }
}

/// The snapshot has the platform. Without the means to install it, a restoring file is smaller than
/// the one that founded, so a cluster that fits its provider can also be restored there.
pub fn leave_platform_out(Draft { plan, scripts, .. }: &mut Draft) {
    const APPLIERS: [&str; 5] = ["flux-proxy", "manifests", "patch", "releases", "satellites"];
    plan.files
        .retain(|path, _| !path.starts_with("/etc/cozybake/platform/"));
    scripts.retain(|name| !APPLIERS.contains(name));
    scripts.push("restore-platform");
}
