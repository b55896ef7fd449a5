//! Keys, accounts, and whether anybody can log in. The lab asks ssh-keygen and cloud-init.

use serde_json::{Value, json};

use crate::common::{ED25519_KEY, Project, RSA_KEY, assert_has};
use crate::own_configs::{rendered, with_cloud_config, with_ignition};

fn bare(key: &str) -> String {
    key.split(' ').take(2).collect::<Vec<_>>().join(" ")
}

/// A project for each place where a key can be given.
fn with_key_anywhere(key: &str) -> Vec<Project> {
    let in_cluster_file =
        json!({"distro": "fcos", "provider": "metal", "ssh_authorized_keys": [key]});
    let passwd = json!({"users": [{"name": "ops", "sshAuthorizedKeys": [key]}]});
    let mut projects = vec![
        Project::new(&in_cluster_file.to_string()),
        with_ignition("", json!({"passwd": passwd})),
    ];
    for own in [
        json!({"ssh_authorized_keys": [key]}),
        json!({"users": [{"name": "ops", "ssh_authorized_keys": [key]}]}),
        json!({"users": [{"name": "ops", "ssh-authorized-keys": key}]}),
        json!({"user": {"name": "ops", "ssh_authorized_keys": [key]}}),
    ] {
        projects.push(with_cloud_config("", &own.to_string()));
    }
    projects
}

#[test]
fn a_line_that_would_lock_the_user_out_is_refused_wherever_it_stands() {
    let (key, other) = (bare(ED25519_KEY), bare(RSA_KEY));
    for (line, cause) in [
        (format!("git.example.com {key}"), "known_hosts"),
        (format!("[10.0.0.1]:22,git {key}"), "known_hosts"),
        (format!("|1|c2FsdA==|aGFzaA== {key}"), "known_hosts"),
        (format!("@cert-authority *.lan {key}"), "known_hosts"),
        (format!("no-ptty {key}"), "options"),
        (format!("from=10.0.0.1 {key}"), "options"),
        (format!("{key} {other}"), "two keys"),
        (format!("{key} me@home{other} me@work"), "two keys"),
        (key[..60].to_owned(), "not an OpenSSH public key"),
    ] {
        for project in with_key_anywhere(&line) {
            assert_has(&project.refused("render"), &[cause]);
        }
        let project = Project::empty();
        project.write("keys", &line);
        assert_has(
            &project.refused("render --distro debian12 --ssh-key keys"),
            &["keys:1", cause],
        );
    }
}

#[test]
fn a_no_break_space_in_a_key_becomes_a_space() {
    let key = format!("no-pty {} me", bare(ED25519_KEY));
    let pasted = with_key_anywhere(&key.replace(' ', "\u{a0}"));
    for (pasted, typed) in pasted.iter().zip(with_key_anywhere(&key)) {
        assert!(pasted.ok("render") == typed.ok("render"));
    }
}

#[test]
fn ignition_never_gets_a_key_twice() {
    let cluster = json!({"distro": "fcos", "provider": "metal", "ssh_authorized_keys": [ED25519_KEY, RSA_KEY, ED25519_KEY]});
    let config: Value =
        serde_json::from_str(&Project::new(&cluster.to_string()).ok("render")).unwrap();
    assert_eq!(
        config["passwd"]["users"][0]["sshAuthorizedKeys"],
        json!([ED25519_KEY, RSA_KEY])
    );
    let user = json!({"name": "ops", "sshAuthorizedKeys": [ED25519_KEY, ED25519_KEY]});
    assert_has(
        &with_ignition("", json!({"passwd": {"users": [user]}})).refused("check"),
        &["own.ign:", "twice"],
    );
}

#[test]
fn an_entry_for_the_images_user_gets_no_rights_from_the_image() {
    let own = "users: [{name: ops}, {name: debian, lock-passwd: false, ssh_import_id: ['gh:me']}]";
    let config = rendered(&with_cloud_config("", own));
    assert_eq!(config["users"], json!(["default", {"name": "ops"}]));
    assert_eq!(
        config["user"],
        json!({"name": "debian", "lock_passwd": false, "sudo": null, "groups": ""})
    );
    assert_eq!(config["ssh_import_id"], json!(["gh:me"]));
}

#[test]
fn other_lists_of_users_keep_the_images_user() {
    for (own, users) in [
        (
            "users: [ubuntu, admin]",
            json!(["default", "ubuntu", "admin"]),
        ),
        ("users: [debian, default]", json!(["debian", "default"])),
    ] {
        let config = rendered(&with_cloud_config("", own));
        assert_eq!((&config["users"], &config["user"]), (&users, &Value::Null));
    }
}

#[test]
fn keys_need_an_account() {
    let keys = format!("ssh_authorized_keys: ['{ED25519_KEY}']");
    let nobody = with_cloud_config("", "users: []");
    assert_eq!(rendered(&nobody)["users"], json!([]));
    assert_has(&nobody.messages("check"), &["warning", "no account"]);
    assert_has(
        &with_cloud_config(&keys, "users: []").refused("check"),
        &["own.yaml:1:", "no account"],
    );
    let as_root = with_cloud_config(&keys, "users: []\ndisable_root: false");
    assert!(!as_root.messages("check").contains("no account"));

    let removed = json!({"passwd": {"users": [{"name": "core", "shouldExist": false}]}});
    assert_has(
        &with_ignition(&keys, removed).refused("check"),
        &["own.ign:", "no account"],
    );
}

#[test]
fn only_a_key_or_a_password_is_a_way_in() {
    let has_way_in = |project: Project| !project.ok("check").contains("a way in");
    let key = ED25519_KEY;
    for (own, expected) in [
        (json!({"timezone": "UTC"}), false),
        (json!({"ssh_authorized_keys": []}), false),
        (json!({"users": [{"name": "a", "sudo": "ALL"}]}), false),
        (json!({"users": [{"name": "a", "passwd": "$6$x"}]}), false),
        (json!({"users": [], "password": "x"}), false),
        (json!({"chpasswd": {"expire": false}}), false),
        (json!({"ssh_authorized_keys": [key]}), true),
        (json!({"ssh_import_id": ["gh:me"]}), true),
        (json!({"password": "x"}), true),
        (
            json!({"chpasswd": {"users": [{"name": "root", "password": "x"}]}}),
            true,
        ),
        (
            json!({"users": [{"name": "a", "ssh_authorized_keys": [key]}]}),
            true,
        ),
        (
            json!({"user": {"passwd": "$6$x", "lock_passwd": false}}),
            true,
        ),
        (
            json!({"write_files": [{"path": "/root/.ssh/authorized_keys", "content": key}]}),
            true,
        ),
    ] {
        let project = with_cloud_config("", &own.to_string());
        assert_eq!(has_way_in(project), expected, "{own}");
    }
    for (user, expected) in [
        (json!({"name": "core"}), false),
        (json!({"name": "core", "passwordHash": "*"}), false),
        (json!({"name": "core", "passwordHash": "$6$x"}), true),
        (json!({"name": "ops", "sshAuthorizedKeys": [key]}), true),
    ] {
        let project = with_ignition("", json!({"passwd": {"users": [user]}}));
        assert_eq!(has_way_in(project), expected, "{user}");
    }
    // A cloud-config does nothing for a machine that runs Ignition.
    let mixed =
        "nodes: [{name: a, role: server, ip: 10.0.0.10}, {name: b, role: agent, distro: fcos}]";
    assert!(!has_way_in(with_cloud_config(mixed, "password: x")));
}

#[test]
fn a_name_that_useradd_refuses_is_refused() {
    for name in [" ops ", "", "Jo Doe", "-ops", "ops\nroot"] {
        let users = json!({"users": [{"name": name}]});
        for project in [
            with_cloud_config("", &users.to_string()),
            with_ignition("", json!({"passwd": users})),
        ] {
            assert_has(&project.refused("check"), &["own.", "not a user's name"]);
        }
    }
    with_cloud_config("", "users: [{name: Jo.Doe}, {name: _svc-1$}]").ok("check");
}

#[test]
fn a_file_of_keys_may_have_any_line_ends() {
    let project = Project::empty();
    let render = |end: &str| {
        project.write("keys", ["# Ours", ED25519_KEY, "", RSA_KEY].join(end));
        project.ok("render --distro debian12 --provider metal --ssh-key keys")
    };
    assert!(render("\r") == render("\n") && render("\r\n") == render("\n"));
}
