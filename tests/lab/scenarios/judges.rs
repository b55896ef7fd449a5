//! Other people's programs judge what is rendered: cloud-init, shellcheck, systemd, PyYAML and
//! bash.

use cozybake_lab::{Image, Lab, lab_file};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

const ROLES: &str = "\
provider: metal
nodes:
  - {name: first, role: server, ip: 10.0.0.10}
  - {name: second, role: server, ip: 10.0.0.11}
  - {name: third, role: server, ip: 10.0.0.12}
  - {name: agent, role: agent, ip: 10.0.0.20}
agent_groups: [{name: group}]";

/// `cloud-init schema` on each argument, in one process. It exits at the first that is invalid.
const SCHEMA: &str = "import sys; from cloudinit.cmd.main import main
for file in sys.argv[1:]: assert not main(['cloud-init', 'schema', '--config-file', file])";

fn cloud_init_distros() -> Vec<String> {
    let files = fs::read_dir(lab_file("../../profiles"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let uses_cloud_init =
        |file: &_| fs::read_to_string(file).is_ok_and(|text| !text.contains("format: ignition"));
    files
        .filter(uses_cloud_init)
        .map(|file| file.file_stem().unwrap().to_string_lossy().into())
        .collect()
}

/// Renders every distro in every role into `rendered/`, and returns the files that each puts on a
/// machine.
fn render_everything(lab: &Lab) -> Vec<BTreeMap<String, String>> {
    let mut machines = Vec::new();
    for distro in cloud_init_distros() {
        lab.write(
            "cluster/cozybake.yaml",
            format!("distro: {distro}\n{ROLES}"),
        );
        lab.sh(&format!(
            "(cd cluster; [ -e cozybake.secrets.yaml ] || cozybake secrets new; cozybake render --all -o ../rendered/{distro})
            cd rendered/{distro}; rm -r third; mkdir alone packed
            cozybake render --distro {distro} --provider metal >alone/user-data
            cozybake render --distro {distro} >packed/user-data"
        ));
        for role in ["first", "second", "agent", "group", "alone"] {
            let text = fs::read_to_string(lab.path(&format!("rendered/{distro}/{role}/user-data")))
                .unwrap();
            let config: Value = serde_saphyr::from_str(&text).unwrap();
            let text = |file: &Value, key| file[key].as_str().unwrap().to_owned();
            let files = config["write_files"].as_array().unwrap().iter();
            machines.push(
                files
                    .map(|file| (text(file, "path"), text(file, "content")))
                    .collect(),
            );
        }
    }
    assert!(machines.len() >= 21 * 5);
    machines
}

#[test]
fn every_distro_and_role_passes_cloud_init_schema_and_systemd_analyze() {
    let lab = Lab::new();
    let is_unit = |(path, _): &(String, String)| path.starts_with("/etc/systemd/system/");
    let unit_sets: BTreeSet<Vec<_>> = render_everything(&lab)
        .into_iter()
        .map(|files| files.into_iter().filter(is_unit).collect())
        .collect();
    lab.sh("tar -cf rendered.tar rendered");
    lab.publish("rendered.tar", &lab.path("rendered.tar"));

    for (image, version) in [(Image::debian12(), "22.4"), (Image::debian13(), "25.1")] {
        let guest = lab
            .machine("judge")
            .image(image)
            .ip("10.0.0.10")
            .user_data("#cloud-config\n{}")
            .start();
        guest.wait_until("test -e /run/cloud-init/result.json");
        guest.sh(&format!(
            "cd /root; cloud-init --version | grep -F ' {version}.'; curl -fs {}/rendered.tar | tar -x",
            lab.mirror().url()
        ));
        guest.write(
            "/root/wrong",
            "#cloud-config\nwrite_files: [{path: /a, permission: '0600'}]\n",
        );
        let schema = |files| guest.try_sh(&format!("python3 -c \"{SCHEMA}\" /root/{files} 2>&1"));
        assert!(!schema("wrong").ok());
        let verdicts = schema("rendered/*/*/user-data").success();
        assert_eq!(
            verdicts
                .lines()
                .filter(|line| line.starts_with("Valid "))
                .count(),
            cloud_init_distros().len() * 6,
            "{verdicts}"
        );
        assert!(!verdicts.to_lowercase().contains("deprecat"), "{verdicts}");

        guest.sh(
            "for program in k3s cozybake-node; do ln -s /bin/true /usr/local/bin/$program; done",
        );
        for units in &unit_sets {
            units
                .iter()
                .for_each(|(path, content)| guest.write(path, content));
            let paths = units
                .iter()
                .map(|(path, _)| path.as_str())
                .collect::<Vec<_>>()
                .join(" ");
            // With the default target, so that an ordering cycle with cloud-init's units would
            // show.
            let verify = format!(
                "systemctl -q enable cozybake.target; systemd-analyze verify --man=no {paths} default.target 2>&1"
            );
            assert_eq!(guest.sh(&format!("{verify}; rm {paths}")), "");
        }
        guest.power_cut();
    }
}

#[test]
fn every_assembled_program_passes_shellcheck() {
    let lab = Lab::new();
    let machines = render_everything(&lab);
    let programs: BTreeSet<_> = machines
        .iter()
        .map(|files| &files["/usr/local/bin/cozybake-node"])
        .collect();
    for (index, program) in programs.into_iter().enumerate() {
        lab.write(&format!("programs/{index}"), program);
    }
    lab.sh("printf '%s\\n' programs/* | xargs -P 2 -n 1 shellcheck --norc --format gcc --exclude SC2034,SC2153");
}

/// Text that YAML 1.1, a shell or systemd would like to read as something else: alone, then in
/// seeded mixtures.
fn awkward_texts() -> Vec<String> {
    let words = "no On ~ null y 0o17 017 0x1f 1_000 1e3 .inf 12:34:56 52:54:00:12:34:56 2001-12-14 = << - ? : # & * ! | > % @ ` ' \" \\ \
        , [ ] { } --- ... $HOME $(id) ${x} ; %n é \u{85} \u{a0} \u{2028} \u{feff} \u{1f4a5} \u{7f} \u{1b}";
    let parts: Vec<_> = words
        .split(' ')
        .chain([" ", "  ", "\t", "\n", "\r", "\n\n", "\n ", ": ", " #"])
        .collect();
    let mut seed = 1_u64;
    let mut pick = || {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        parts[(seed >> 33) as usize % parts.len()]
    };
    let mixtures: Vec<String> = (0..600)
        .map(|index| (0..2 + index % 5).map(|_| pick()).collect())
        .collect();
    parts
        .iter()
        .map(|part| part.to_string())
        .chain(mixtures)
        .collect()
}

/// JSON in ASCII, which is YAML that nobody can misread.
fn escaped(value: &Value) -> String {
    let escape = |c: char| {
        if c < '\u{7f}' {
            c.to_string()
        } else {
            format!("\\U{:08x}", c as u32)
        }
    };
    value.to_string().chars().map(escape).collect()
}

#[test]
fn a_users_text_is_read_back_by_pyyaml_and_bash() {
    let texts = awkward_texts();
    let by_key: BTreeMap<_, _> = texts.iter().zip(texts.iter().rev()).collect();
    let values = json!({"list": texts, "map": by_key});
    let lab = Lab::new();
    let cluster = json!({"distro": "mine", "provider": "metal", "cozystack": {"values": {"mine": values}, "installer_values": {"mine": values}}});
    lab.write("cozybake.yaml", escaped(&cluster));
    lab.write(
        "mine.yaml",
        escaped(&json!({"extends": "debian12", "archives": texts})),
    );
    lab.sh(
        "cozybake secrets new --profile mine.yaml; cozybake render --profile mine.yaml >user-data",
    );

    let pyyaml = |file: &str| -> Value {
        let script =
            "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin.buffer), sys.stdout)";
        serde_json::from_str(&lab.sh(&format!("/usr/bin/python3 -c '{script}' <{file}"))).unwrap()
    };
    for file in pyyaml("user-data")["write_files"].as_array().unwrap() {
        lab.write(
            &format!("machine{}", file["path"].as_str().unwrap()),
            file["content"].as_str().unwrap(),
        );
    }
    let package = pyyaml("machine/etc/cozybake/platform/*-package.yaml");
    assert_eq!(
        package["spec"]["components"]["platform"]["values"]["mine"],
        values
    );
    assert_eq!(
        pyyaml("machine/etc/cozybake/installer-values.yaml")["mine"],
        values
    );
    let words = lab.sh(r#". machine/etc/cozybake/node.env; printf '%s\0' "${ARCHIVES[@]}""#);
    assert_eq!(words.split_terminator('\0').collect::<Vec<_>>(), texts);
}

#[test]
fn openssl_accepts_new_cas_on_a_clock_that_is_eleven_months_behind() {
    let lab = Lab::new();
    lab.sh("cozybake init --distro debian12; cozybake render -o user-data");
    for name in ["server-ca", "client-ca"] {
        lab.sh(&format!(
            "cozybake inspect user-data /etc/cozybake/ca/{name}.crt >ca
            openssl verify -attime $(date -d '-11 months' +%s) -CAfile ca ca"
        ));
    }
}
