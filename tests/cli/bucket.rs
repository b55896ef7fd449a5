//! The Terraform module's bucket of payloads. The lab gives the module to the real providers.

use std::fs;

use crate::clusters::{full, noise, usual};
use crate::common::{Project, assert_has};
use crate::payload::assert_holds_no_secret;
use cozybake::for_tests::Sha256;
use serde_json::{Value, json};

const WRITE: &str = "terraform -o infra";
const OFF: &str = "payload: {bucket: false}\n";
const ON: &str = "payload: {bucket: true}\n";
const GROUP: &str = "agent_groups: [{name: pool}]\n";

fn data(project: &Project) -> Value {
    serde_json::from_str(&project.read("infra/cluster.json")).unwrap()
}

fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert_has(&text, &[old]);
    project.write(file, text.replace(old, new));
}

/// A folder without a bucket, and a cluster file that says nothing of one.
fn without_bucket(cloud: &str) -> Project {
    let project = usual("rocky10", cloud, &format!("{GROUP}{OFF}"));
    project.ok(WRITE);
    edit(&project, "cozybake.yaml", OFF, "#SETTING\n");
    project
}

#[test]
fn a_new_folder_keeps_the_secrets_out_of_user_data() {
    for cloud in ["aws", "oci"] {
        for (distro, file) in [("rocky10", "user-data"), ("flatcar", "config.ign")] {
            let project = full(distro, cloud, GROUP);
            project.ok(WRITE);
            for (list, name, role) in [("nodes", "server-1", "server"), ("groups", "pool", "agent")]
            {
                let text = project.read(&format!("infra/nodes/{name}/{file}"));
                assert_holds_no_secret(text.as_bytes());
                let digest = Sha256::of(project.read(&format!("infra/nodes/{name}/payload")));
                let payload = &data(&project)[list][name]["payload"];
                assert_eq!(payload["key"], format!("{role}/{name}/{digest}"));
                assert_eq!(
                    text.matches(payload["placeholder"].as_str().unwrap())
                        .count(),
                    1
                );
            }
        }
    }
    let project = usual("rocky10", "openstack", "");
    project.ok(WRITE);
    assert!(!project.path("infra/payload.tf").exists());
}

#[test]
fn the_module_compresses_user_data_that_would_not_fit_as_text() {
    let project = usual("rocky10", "aws", "cloud_config: [own.yaml]");
    for (length, is_gzip) in [(64, false), (16_000, true)] {
        project.write(
            "own.yaml",
            format!("write_files: [{{path: /a, content: x{}}}]", noise(length)),
        );
        project.ok(WRITE);
        assert_eq!(
            data(&project)["nodes"]["server-1"]["payload"]["gzip"],
            is_gzip
        );
        assert!(
            project
                .read("infra/nodes/server-1/user-data")
                .starts_with("#cloud-config\n")
        );
    }
}

#[test]
fn superseded_payloads_are_kept_and_one_that_returns_gets_a_new_object() {
    let project = usual(
        "rocky10",
        "aws",
        "agent_groups: [{name: pool, labels: {a: one}}]",
    );
    let write = || {
        project.ok(WRITE);
        (
            data(&project)["groups"]["pool"]["payload"]["key"].take(),
            data(&project)["superseded_payloads"].take(),
        )
    };
    let (first, none) = write();
    assert_eq!(none, json!([]));
    edit(&project, "cozybake.yaml", "a: one", "a: two");
    let (second, superseded) = write();
    assert_eq!(superseded, json!([first]));
    edit(&project, "cozybake.yaml", "a: two", "a: one");
    let (third, superseded) = write();
    assert_eq!(third, format!("{}-2", first.as_str().unwrap()));
    assert!(
        [first, second]
            .iter()
            .all(|key| superseded.as_array().unwrap().contains(key))
    );
    assert_eq!(write(), (third, superseded));
}

#[test]
fn a_folder_stays_with_or_without_its_bucket_until_the_user_says() {
    for cloud in ["aws", "oci"] {
        let project = without_bucket(cloud);
        let before = project.tree();
        assert_has(
            &project.messages(WRITE),
            &["`payload: {bucket: true}` moves them"],
        );
        assert!(project.tree() == before);
        fs::remove_file(project.path("infra/cluster.json")).unwrap();
        project.ok(WRITE);
        assert!(project.tree() == before);

        edit(&project, "cozybake.yaml", "#SETTING\n", ON);
        project.ok(WRITE);
        assert_has(
            &project.refused("render --node pool"),
            &["cozybake terraform"],
        );
        edit(&project, "cozybake.yaml", ON, "#SETTING\n");
        assert_has(&project.ok(WRITE), &["unchanged server-1"]);
        assert!(project.path("infra/payload.tf").exists());

        edit(&project, "cozybake.yaml", "#SETTING\n", OFF);
        project.ok(WRITE);
        edit(&project, "cozybake.yaml", OFF, "#SETTING\n");
        assert!(project.tree() == before);
    }
}

#[test]
fn an_edit_that_would_leave_loaders_without_their_bucket_is_refused() {
    let own =
        "resource \"x\" \"y\" {\n  user_data = filebase64(local.machines[\"pool\"].user_data)\n}\n";
    for (cloud, file) in [
        ("aws", "main.tf"),
        ("aws", "groups.tf"),
        ("oci", "main.tf"),
        ("oci", "mine.tf"),
    ] {
        let project = without_bucket(cloud);
        let path = format!("infra/{file}");
        let text = fs::read_to_string(project.path(&path)).unwrap_or(own.into());
        project.write(
            &path,
            text + "# local.user_data_base64 local.instance_profiles\n",
        );
        project.ok(WRITE);
        edit(&project, "cozybake.yaml", "#SETTING\n", ON);
        assert_has(&project.refused(WRITE), &[&path, "local.user_data_base64"]);
        fs::remove_file(project.path(&path)).unwrap();
        project.ok(WRITE);
    }
}

#[test]
fn other_files_of_the_users_must_agree_with_the_bucket_too() {
    let profile = "resource \"aws_instance\" \"this\" {\n  iam_instance_profile = \"ssm\"\n}\n";
    let path = "locals {\n  extra = \"${path.module}/nodes/pool/user-data\"\n}\n";
    for (file, text, said) in [
        ("override.tf", profile, "`instance_profiles`"),
        ("mine.tf", path, "reads a node's file"),
    ] {
        let project = without_bucket("aws");
        project.write(&format!("infra/{file}"), text).ok(WRITE);
        edit(&project, "cozybake.yaml", "#SETTING\n", ON);
        assert_has(&project.refused(WRITE), &[file, said]);
    }
    let project = usual("rocky10", "aws", ON);
    project
        .write(
            "infra/mine.tf",
            "locals {\n  extra = local.user_data_base64[\"server-1\"]\n}\n",
        )
        .ok(WRITE);
    edit(&project, "cozybake.yaml", ON, OFF);
    assert_has(
        &project.refused(WRITE),
        &["mine.tf", "only with the bucket"],
    );
}

#[test]
fn a_digest_that_a_folder_lists_is_never_a_payloads_secret_name() {
    for distro in ["rocky10", "flatcar"] {
        let project = usual(distro, "aws", "");
        project.ok(WRITE);
        let tracked = project.read("infra/cluster.json") + &project.read("infra/.cozybake.sha256");
        project.write(
            "cozybake.yaml",
            project.read("cozybake.yaml") + "payload: {url: 'https://files.example.com'}",
        );
        project.ok("render --all -o out");
        let entries = fs::read_dir(project.path("out/payload")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        assert_eq!(
            names
                .filter(|name| name.len() == 64 && !tracked.contains(name))
                .count(),
            3
        );
    }
}

#[test]
fn edits_that_agree_with_the_bucket_are_kept_until_it_is_turned_off() {
    for file in ["infra/main.tf", "infra/groups.tf", "infra/payload.tf"] {
        let project = usual("rocky10", "aws", ON);
        project.ok(WRITE);
        project.write(file, project.read(file) + "# mine\n");
        project.write(
            "infra/bastion.tf",
            "locals {\n  user_data = file(\"bastion/user-data\")\n}\n",
        );
        assert_has(&project.messages(WRITE), &[&format!("kept {file}")]);
        edit(&project, "cozybake.yaml", ON, OFF);
        assert_has(&project.refused(WRITE), &[file]);
    }
}

#[test]
fn with_a_url_there_is_no_bucket_and_git_sees_no_payloads_name() {
    let project = usual(
        "rocky10",
        "aws",
        "payload: {url: 'https://files.example.com'}",
    );
    assert_has(
        &project.messages(WRITE),
        &["upload the files in infra/nodes/payload"],
    );
    assert!(!project.path("infra/payload.tf").exists());
    let tracked = project.read("infra/cluster.json") + &project.read("infra/.cozybake.sha256");
    let entries = fs::read_dir(project.path("infra/nodes/payload")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(names.filter(|name| !tracked.contains(name)).count(), 3);
}
