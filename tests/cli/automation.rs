//! Pipelines: secrets from another place, and `check` for pull requests and scripts.

use std::fs::{self, File};
use std::process::Output;

use serde_json::{Value, json};

use crate::common::{FOUR_NODES, Project, SECRETS, assert_has};

const RENDER: &str = "render --node server-1";

/// With its secrets in `vault/`, and with the file that they give.
fn checkout() -> (Project, Vec<u8>) {
    let project = Project::four_nodes("");
    let expected = project.bytes(RENDER);
    fs::remove_file(project.path("cozybake.secrets.yaml")).unwrap();
    project.write("vault/prod.secrets.yaml", SECRETS);
    (project, expected)
}

fn with_variable(project: &Project, args: &str, value: &str) -> Output {
    let mut command = project.command(args);
    command.env("COZYBAKE_SECRETS", value).output().unwrap()
}

fn with_stdin(project: &Project, args: &str, text: &str) -> Output {
    project.write("piped", text);
    let mut command = project.command(args);
    command
        .stdin(File::open(project.path("piped")).unwrap())
        .output()
        .unwrap()
}

#[track_caller]
fn refusal(output: Output) -> String {
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn secrets_give_the_same_file_wherever_they_come_from() {
    let (project, expected) = checkout();
    let named = format!("{RENDER} --secrets vault/prod.secrets.yaml");
    let from_windows = format!("\u{feff}{}", SECRETS.replace('\n', "\r\n"));
    for output in [
        project.run(&named),
        with_variable(&project, RENDER, "vault/prod.secrets.yaml"),
        with_variable(&project, &named, "overruled"),
        with_stdin(&project, &format!("{RENDER} --secrets -"), &from_windows),
    ] {
        assert!(
            output.stdout == expected,
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn secrets_that_are_missing_misplaced_or_of_another_cluster_are_refused() {
    let (project, _) = checkout();
    let said = refusal(with_variable(&project, RENDER, SECRETS));
    assert!(
        said.contains("not its text") && !said.contains("d48ce23f"),
        "{said}"
    );
    for (text, said) in [
        (String::new(), "empty"),
        ("seed: ENC[x]\nsops: {}".into(), "still encrypted"),
        (
            format!("{SECRETS}cluster_name: other"),
            "stdin holds the secrets of `other`",
        ),
        (
            format!("{SECRETS}cluster_file: staging.yaml"),
            "the secrets of staging.yaml",
        ),
    ] {
        assert_has(
            &refusal(with_stdin(&project, "check --secrets -", &text)),
            &[said],
        );
    }

    // The variable is left over from work on another cluster of the same name.
    project.ok("secrets new");
    let said = refusal(with_variable(&project, RENDER, "vault/prod.secrets.yaml"));
    assert_has(&said, &["two clusters"]);
    Project::empty().refused("render --distro rocky10 --secrets lost.yaml");
}

#[test]
fn new_secrets_go_where_they_are_named_and_replace_nothing() {
    let project = Project::empty();
    project.ok("init --distro rocky10 --secrets vault.yaml");
    assert!(!project.path("cozybake.secrets.yaml").exists());
    project.ok("check --secrets vault.yaml");
    project.refused("secrets new --secrets vault.yaml");
    project.refused("render --secrets vault.yaml -o vault.yaml");
    let printed = project.ok("secrets new --secrets -");
    assert!(
        with_stdin(&project, "check --secrets -", &printed)
            .status
            .success()
    );
}

#[test]
fn a_second_cluster_whose_secrets_are_elsewhere_does_not_take_the_first_ones_lock() {
    let (project, expected) = checkout();
    project.write("cozybake.lock", "version: 99");
    project.write("staging.yaml", project.read("cozybake.yaml"));
    let call = format!("{RENDER} -c staging.yaml --secrets vault/prod.secrets.yaml");
    assert!(project.bytes(&call) == expected);
    project.write("staging.lock", "version: 99");
    assert_has(&project.refused(&call), &["staging.lock"]);
}

#[test]
fn a_pull_request_is_checked_without_secrets_or_their_passwords() {
    let logins = "proxy: {url: 'http://proxy.example.com:3128', username: ada}
registries: {auth: {ghcr.io: {username: ada}}}";
    let join = "join: {server: 'https://10.0.0.10:6443'}\nagent_groups: [{name: agents}]";
    for more in [
        format!("{FOUR_NODES}{logins}"),
        format!("{FOUR_NODES}engine: kubeadm\napi: {{vip: 10.0.0.5}}"),
        join.into(),
        format!("{join}\nengine: kubeadm"),
    ] {
        let project = Project::empty();
        let file = format!("distro: rocky10\nprovider: metal\n{more}");
        project.write("cozybake.yaml", &file);
        project.refused("check");
        project.ok("check --no-secrets");
        assert_eq!(project.tree().len(), 1);
        // Only rendering finds this.
        let clash = "host: {files: [{path: /etc/cozybake/node.env, content: a}]}";
        project.write("cozybake.yaml", format!("{file}\n{clash}"));
        assert_has(&project.refused("check --no-secrets"), &["node.env"]);
    }
}

#[test]
fn json_has_the_same_keys_with_errors_as_without() {
    let good: Value = serde_json::from_str(&Project::four_nodes("").ok("check --json")).unwrap();
    let node = &good["nodes"][3];
    assert_eq!(
        json!([
            good["ok"],
            node["name"],
            node["address"],
            node["limit"],
            good["ports"][1]["first"]
        ]),
        json!([true, "agent-1", "10.0.0.20", null, 6443])
    );

    let output = Project::new("distro: rocky10\nnmae: a").run("check --json");
    assert_eq!(output.status.code(), Some(2));
    let finding = json!({
        "severity": "error",
        "file": "cozybake.yaml",
        "line": 2,
        "column": 1,
        "message": "unknown key `nmae`",
        "hint": "did you mean `name`?",
    });
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap(),
        json!({"ok": false, "findings": [finding], "nodes": [], "ports": []})
    );
}
