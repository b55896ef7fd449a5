//! Whatever text a user supplies arrives as the same text. The lab repeats this with cloud-init's
//! own YAML reader.

use crate::common::{ED25519_KEY, Project};
use cozybake::for_tests::Document;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const TRAPS: [&str; 30] = [
    "no",
    "on",
    "~",
    "null",
    "0644",
    "1e3",
    "1_000",
    "52:54:00:12:34:56",
    "2026-01-01",
    "=",
    "<<",
    "$(touch x)",
    "`id`",
    "${HOME}",
    "'",
    "\"",
    "\\",
    "\n",
    "\r\n",
    " ",
    "\t",
    "#",
    ": ",
    "- ",
    "%n",
    "\n[Service]\nExecStart=/bin/x",
    "{{ x }}",
    "\nMIME-Version: 1.0\n",
    "\u{85}\u{2028}\u{feff}",
    "\n---\n",
];

fn any_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![3 => prop::sample::select(&TRAPS[..]).prop_map(String::from), 1 => "[^\\x00]{0,6}"];
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

/// One that is nothing but a variable would be refused.
fn as_password(text: &str) -> String {
    format!("x{text}")
}

/// JSON is YAML, once the characters that YAML forbids are escaped too.
fn yaml(value: Value) -> String {
    let escape = |c: char| {
        if (' '..='~').contains(&c) {
            c.to_string()
        } else {
            format!("\\U{:08x}", c as u32)
        }
    };
    value.to_string().chars().map(escape).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_stays_text(text in any_text(), provider in prop::sample::select(&["metal", "oci", "aws"][..])) {
        let line = format!("x {} x", text.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ")).replace("  ", " ");
        let key = format!("{ED25519_KEY} {line}");
        let login = as_password(&text);
        let project = Project::new(&yaml(json!({
            "distro": "own",
            "provider": provider,
            "ssh_authorized_keys": [key],
            "host": {"sysctls": {"kernel.x": line}, "files": [{"path": "/etc/a", "content": text}]},
            "k3s": {"server_config": {"pause-image": text}},
            "cozystack": {"values": {"a": text, "b": {&text: [text]}}},
            "registries": {"auth": {"r": {"username": login, "password": login}}},
        })));
        project.write("own.yaml", yaml(json!({"extends": "debian12", "archives": [text, text]})));
        let machine = crate::common::Machine::from(&project.bytes("render --profile own.yaml"));

        prop_assert_eq!(machine.file("/etc/a"), &text);
        prop_assert_eq!(machine.env("ARCHIVES"), [text.clone(), text.clone()]);
        prop_assert_eq!(machine.env("EXTRA_SYSCTLS"), [format!("kernel.x={line}")]);
        prop_assert_eq!(&machine.k3s()["pause-image"], &json!(text));
        prop_assert_eq!(&machine.package_values()["b"], &json!({&text: [text]}));
        let registries = machine.objects("/etc/rancher/k3s/registries.yaml");
        prop_assert_eq!(&registries[0]["configs"]["r"]["auth"], &json!({"username": login, "password": login}));
        let settings: Value = Document::parse(None, &machine.0.settings).unwrap().decode().unwrap();
        prop_assert_eq!(&settings["ssh_authorized_keys"], &json!([key]));

        let plain = Project::new("distro: debian12").node("server-1");
        for unit in machine.0.files.iter().filter(|file| file.path.starts_with("/etc/systemd/")) {
            prop_assert_eq!(machine.file(&unit.path), plain.file(&unit.path));
        }
    }

    #[test]
    fn a_proxy_password_is_one_inert_word_to_bash_and_systemd(text in any_text()) {
        let text = as_password(&text);
        let proxy = json!({"url": "http://p:3128", "username": "me", "password": text});
        let project = Project::new(&yaml(json!({"distro": "debian12", "provider": "metal", "proxy": proxy, "network": {"node_cidrs": ["10.0.0.0/24"]}})));
        let machine = project.node("server-1");
        let first = machine.file("/etc/systemd/system/k3s.service.env").lines().next().unwrap();
        let encoded = first.strip_prefix("HTTP_PROXY=http://me:").unwrap().strip_suffix("@p:3128").unwrap();
        prop_assert!(encoded.chars().all(|c| c.is_ascii_alphanumeric() || c == '%'));
        prop_assert_eq!(percent_encoding::percent_decode_str(encoded).decode_utf8().unwrap(), text);
    }
}

#[test]
fn text_that_cloud_init_would_take_for_mime_starts_after_what_it_looks_at() {
    let project = Project::new(&format!(
        "distro: rocky10\nprovider: metal\nssh_authorized_keys: ['{ED25519_KEY} Mime-Version: 1']"
    ));
    let text = project.ok("render");
    assert!(text.starts_with("#cloud-config\n#") && text.find("Mime-Version:").unwrap() > 4096);
}
