//! What the user's own cloud-config and Ignition config may do beside the node program.

use std::process::Command;

use cozybake::for_tests::Document;
use serde_json::{Value, json};

use crate::common::{Project, assert_has};

pub fn with_cloud_config(more: &str, own: &str) -> Project {
    let project = Project::new(&format!(
        "distro: debian12\nprovider: metal\ncloud_config: [own.yaml]\n{more}"
    ));
    project.write("own.yaml", own);
    project
}

pub fn with_ignition(more: &str, mut own: Value) -> Project {
    let project = Project::new(&format!(
        "distro: fcos\nprovider: metal\nignition: [own.ign]\n{more}"
    ));
    own["ignition"] = json!({"version": "3.3.0"});
    project.write("own.ign", format!("{own:#}"));
    project
}

pub fn rendered(project: &Project) -> Value {
    let document = Document::parse(None, &project.ok("render")).unwrap();
    document.decode().unwrap()
}

/// Runs a program with a stand-in for systemctl that prints its arguments.
fn run(words: &[&str]) -> (String, Option<i32>) {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    symlink("/bin/echo", folder.path().join("systemctl")).unwrap();
    symlink("/bin/echo", folder.path().join("sync")).unwrap();
    let output = Command::new(words[0])
        .args(&words[1..])
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()))
        .output()
        .unwrap();
    (
        String::from_utf8(output.stdout).unwrap(),
        output.status.code(),
    )
}

fn words(list: &Value) -> Vec<&str> {
    let items = list.as_array().unwrap().iter();
    items.map(|word| word.as_str().unwrap()).collect()
}

fn run_commands(config: &Value) -> String {
    run(&["sh", "-c", &words(&config["runcmd"]).join("\n")]).0
}

#[test]
fn the_stages_wait_for_the_reboot_that_the_user_asks_for() {
    for more in ["", "runcmd: ['true']"] {
        let own = format!("power_state: {{mode: reboot}}\n{more}");
        let project = with_cloud_config("", &own);
        let ran = run_commands(&rendered(&project));
        assert_eq!(ran.trim(), "enable cozybake.target");
        assert!(!project.messages("check").contains("own.yaml"));
    }
    let never = with_cloud_config("", "power_state: {mode: reboot, condition: false}");
    assert_has(&run_commands(&rendered(&never)), &["--now"]);
}

#[test]
fn the_stages_start_at_once_if_the_condition_calls_the_reboot_off() {
    for (condition, reboots) in [
        (json!("test 'a b' = \"a b\" # it's so"), true),
        (json!("exit 1"), false),
        (json!("exit 7"), false),
        (json!(["test", "a b", "=", "a b"]), true),
        (json!(["/no/such/program"]), false),
    ] {
        let own = json!({"power_state": {"mode": "reboot", "condition": condition}});
        let config = rendered(&with_cloud_config("", &own.to_string()));
        assert!(!run_commands(&config).contains("--now"));
        let (ran, code) = run(&words(&config["power_state"]["condition"]));
        assert_eq!(code == Some(0), reboots, "{condition}");
        assert_eq!(ran.contains("--now"), !reboots, "{condition}");
    }
}

#[test]
fn a_reboot_among_the_users_commands_finds_the_stages_enabled() {
    let config = rendered(&with_cloud_config("", "runcmd: [kill -9 $$]"));
    assert_eq!(run_commands(&config).trim(), "enable cozybake.target");
}

#[test]
fn a_power_state_that_brings_no_next_boot_is_reported() {
    for mode in ["poweroff", "halt"] {
        let project = with_cloud_config("", &format!("power_state: {{mode: {mode}}}"));
        assert_has(&project.messages("check"), &["own.yaml:1:21: warning"]);
    }
    for state in [
        "reboot",
        "{delay: now}",
        "{mode: restart}",
        "{mode: reboot, delay: soon}",
        "{mode: reboot, timeout: long}",
        "{mode: reboot, condition: 1}",
        "{mode: reboot, condition: }",
    ] {
        let project = with_cloud_config("", &format!("power_state: {state}"));
        assert_has(&project.refused("check"), &["own.yaml:1:", "power_state"]);
    }
    with_cloud_config("", "power_state: {mode: reboot, delay: '+5', timeout: 9.5}").ok("check");
}

#[test]
fn a_second_installer_of_k3s_is_warned_of() {
    let line = "wget -O- https://get.k3s.io | sh -";
    let unit =
        json!({"name": "mine.service", "contents": format!("[Service]\nExecStart=sh -c '{line}'")});
    let file =
        json!({"path": "/etc/a", "contents": {"source": "data:;base64,Y3VybCBnZXQuazNzLmlv"}});
    for (project, place) in [
        (
            with_cloud_config("", &format!("runcmd:\n- date\n- {line}")),
            "own.yaml:3:",
        ),
        (
            with_cloud_config("", &format!("bootcmd: [[sh, -c, '{line}']]")),
            "own.yaml:1:",
        ),
        (
            with_cloud_config(
                "",
                &format!("write_files: [{{path: /a, content: '{line}'}}]"),
            ),
            "own.yaml:1:",
        ),
        (
            with_cloud_config(
                &format!("host: {{files: [{{path: /a, content: '{line}'}}]}}"),
                "{}",
            ),
            "cozybake.yaml:4:",
        ),
        (
            with_ignition("", json!({"systemd": {"units": [unit]}})),
            "own.ign:",
        ),
        (
            with_ignition("", json!({"storage": {"files": [file]}})),
            "own.ign:",
        ),
    ] {
        assert_has(
            &project.messages("check"),
            &[place, "warning", "installs k3s"],
        );
    }
    let remark = with_cloud_config("", "# Once this ran get.k3s.io\nruncmd: [k3s --version]");
    assert!(!remark.messages("check").contains("installs k3s"));
}

#[test]
fn merge_how_is_followed_or_reported() {
    let with = |second: &str| {
        let project = Project::new("distro: debian12\nprovider: metal\ncloud_config: [a, b]");
        project.write("a", "packages: [jq]").write("b", second);
        project
    };
    for how in [
        "merge_how: list(append)+dict(no_replace,recurse_list)+str()",
        "merge_type: [{name: list, settings: [append]}, {name: dict, settings: [recurse_array]}]",
    ] {
        let project = with(&format!("{how}\npackages: [git]"));
        assert!(!project.messages("check").contains("merge_"));
        assert_eq!(rendered(&project)["packages"], json!(["jq", "git"]));
    }
    for how in [
        "merge_how: list(prepend)+dict(recurse_list)+str(append)",
        "merge_how: [{name: list, settings: [replace]}]",
        "merge_type: dict(replace)",
    ] {
        let said = with(&format!("{how}\npackages: [git]")).refused("check");
        assert_has(&said, &["b:1:", "`packages`"]);
        assert_has(&with(how).messages("check"), &["b:1:", "warning"]);
    }
}

#[test]
fn keys_and_tagged_values_keep_their_types() {
    let own = "snap: {commands: {2: a, 10: b, '30': c}}
x: {on: 1, int: !!int '7', float: !!float 7, text: !!str 7, day: 2031-05-06, no-day: 2031-02-30}";
    let project = with_cloud_config("", own);
    project.ok("render -o user-data");
    assert_has(&project.ok("inspect user-data"), &["2031-05-06"]);
    let text = project.read("user-data");
    assert_has(
        &text,
        &[
            " 2: a\n",
            " 10: b\n",
            "30\": c\n",
            " true: 1\n",
            "int: 7\n",
            "float: 7.0\n",
            "text: \"7\"\n",
            " day: !<tag:yaml.org,2002:timestamp>",
            "no-day: \"2031",
        ],
    );
    for own in ["x: !!set {a, b}", "x: !!int seven"] {
        assert_has(&with_cloud_config("", own).refused("check"), &["tag"]);
    }
    let ignored = with_cloud_config("", "users: [{name: a, expiredate: 2031-05-06}]");
    assert_has(&ignored.messages("check"), &["warning", "never expire"]);
}

#[test]
fn a_root_on_lvm_grows_unless_the_user_tells_cloud_init_not_to_grow_the_root() {
    for (own, grows) in [
        ("growpart: {mode: auto}", true),
        ("growpart: {mode: off}", false),
        ("growpart: {mode: 'off'}", false),
        ("resize_rootfs: false", false),
    ] {
        let node = with_cloud_config("", own).node("server-1");
        let program = node.file("/usr/local/bin/cozybake-node");
        assert_eq!(program.contains("lvextend"), grows, "{own}");
    }
}

#[test]
fn indentation_with_no_break_spaces_is_refused() {
    let project = with_cloud_config("", "ntp:\n\u{a0}\u{a0}enabled: true");
    assert_has(
        &project.refused("check"),
        &["own.yaml:2:", "no-break space"],
    );
}

#[test]
fn an_object_that_kubectl_cannot_apply_is_warned_of() {
    let said = |object: &str| {
        let project = Project::new("distro: debian12\nprovider: metal\nmanifests: [own.yaml]");
        project.write("own.yaml", object).messages("check")
    };
    for (object, cause) in [
        ("{apiVersion: v1, kind: Namespace}", "metadata.name"),
        (
            "{apiVersion: v1, kind: Pod, metadata: {generateName: a-}}",
            "metadata.name",
        ),
        (
            "{apiVersion: v1, kind: namespace, metadata: {name: a}}",
            "`namespace`",
        ),
        (
            "{apiVersion: v1, kind: Namespace., metadata: {name: a}}",
            "`Namespace.`",
        ),
    ] {
        assert_has(&said(object), &["own.yaml:1:", cause]);
    }
    assert!(!said("{apiVersion: v1, kind: List, items: []}").contains("own.yaml"));
}
