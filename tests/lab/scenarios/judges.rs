//! Other people's programs judge what is rendered: cloud-init, shellcheck, systemd, PyYAML, bash
//! and ssh-keygen.

use cozybake_lab::{Guest, Image, Lab, lab_file};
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
            cozybake render --distro {distro} >packed/user-data
            # `cloud-init schema` reads no MIME.
            if grep -q ^Content-Type packed/user-data; then grep ^H4sI packed/user-data | base64 -d | gunzip >inner; mv inner packed/user-data; fi"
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

/// The accounts that cloud-init makes of a file, with this image's default user.
const USERS: &str = "import json, sys, types, yaml; from cloudinit.distros import ug_util
image = yaml.safe_load(open('/etc/cloud/cloud.cfg'))['system_info']['default_user']
distro = types.SimpleNamespace(get_default_user=lambda: image)
json.dump(ug_util.normalize_users_groups(yaml.safe_load(open(sys.argv[1])), distro)[0], sys.stdout)";

fn judge_users(lab: &Lab, guest: &Guest) {
    let users_of = |own: &str| -> Value {
        lab.write("users/own.yaml", own);
        lab.write(
            "users/cozybake.yaml",
            "distro: debian12\nprovider: metal\ncloud_config: [own.yaml]",
        );
        let rendered = lab
            .sh("cd users; [ -e cozybake.secrets.yaml ] || cozybake secrets new; cozybake render");
        guest.write("/root/users", rendered);
        serde_json::from_str(&guest.sh(&format!("python3 -c \"{USERS}\" /root/users"))).unwrap()
    };
    let own = json!({"name": "debian", "lock_passwd": false, "shell": "/bin/dash", "sudo": "ALL=(ALL) ALL", "groups": "adm"});
    let made = users_of(&json!({"users": [own]}).to_string());
    for key in ["lock_passwd", "shell", "sudo", "groups"] {
        assert_eq!(made["debian"][key], own[key], "{made}");
    }

    let made = &users_of("users: [{name: debian}, {name: ops}]")["debian"];
    assert_eq!(
        json!([made["default"], made["sudo"], made["groups"]]),
        json!([true, null, ""])
    );
    let verdict = guest.sh(&format!("python3 -c \"{SCHEMA}\" /root/users 2>&1"));
    assert!(!verdict.to_lowercase().contains("deprecat"), "{verdict}");

    assert_eq!(users_of("users: [{name: ops}]")["debian"]["default"], true);
    assert_eq!(users_of("users: []"), json!({}));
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

        judge_users(&lab, &guest);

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

/// Writes a cloud-config with many unquoted words, each as a value and as a key. It leaves out those
/// that PyYAML cannot read.
const WORDS: &str = r#"
import random, yaml
random.seed(1)
parts = "0 1 7 9 00 59 60 _ : . - + e E e+3 e-30 e+400 x b o f .inf .nan on No null ~ 9223372036854775808".split()
times = ["", "T1:02:03", " 01:02:03.5", "t23:59:59Z", " 1:02:03 -5", "T01:02:03+05:30", " 24:00:00", "T1:2:3"]
words = ["".join(random.choices(parts, k=random.randint(1, 4))) for _ in range(4000)]
words += [day + time for day in ["2031-05-06", "2031-5-6", "2032-02-29"] for time in times]
words += ["!!int '7'", "!!int 010", "!!float 7", "!!float '1e3'", "!!bool 'yEs'", "!!str 7", "!!null ''", "!!timestamp '2031-05-06'"]
print("words:")
for word in words:
    try:
        [(key, value)] = yaml.safe_load(f"{word}: {word}").items()
    except Exception:
        continue
    if not word.endswith(":") and not word.startswith("---"):
        print(f"- {word}: {word}")
"#;

const SAME_WORDS: &str = r#"
import yaml
own, rendered = (yaml.safe_load(open(name))["words"] for name in ["own.yaml", "user-data"])
assert len(own) == len(rendered) > 3000
changed = [pair for pair in zip(own, rendered) if repr(pair[0]) != repr(pair[1])]
assert not changed, changed[:20]
"#;

#[test]
fn pyyaml_gives_the_words_of_a_cloud_config_the_same_types_once_it_is_rendered() {
    let lab = Lab::new();
    lab.write("words.py", WORDS);
    lab.write("same.py", SAME_WORDS);
    lab.write(
        "cozybake.yaml",
        "distro: debian12\nprovider: metal\ncloud_config: [own.yaml]",
    );
    lab.sh(
        "/usr/bin/python3 words.py >own.yaml; cozybake secrets new; cozybake render >user-data
        /usr/bin/python3 same.py",
    );
}

#[test]
fn ssh_keygen_finds_each_key_that_passes_and_misses_those_that_are_refused() {
    let lab = Lab::new();
    let render = "cozybake render --distro fcos --provider metal --ssh-key given";
    let keys_in = |file: &str| {
        lab.try_sh(&format!("ssh-keygen -lf {file} | cut -d' ' -f2"))
            .stdout
    };
    for kind in ["ed25519", "ecdsa", "rsa -b 1024"] {
        let key = lab.sh(&format!(
            "rm -f key*; ssh-keygen -q -N '' -C me -f key -t {kind}; cat key.pub"
        ));
        let pasted = key.replace(' ', "\u{a0}");
        lab.write("given", &pasted);
        assert_eq!(keys_in("given"), "");
        for line in [
            pasted,
            key.replace(' ', "\t"),
            format!("restrict,command=\"a \\\"b\\\", c\" {key}"),
        ] {
            lab.write("given", &line);
            lab.sh(&format!(
                "{render} | jq -r '.passwd.users[0].sshAuthorizedKeys[]' >rendered"
            ));
            assert_eq!(keys_in("rendered"), keys_in("key.pub"), "{line}");
        }

        lab.write("given", format!("{key} {key}"));
        assert_eq!(keys_in("given").lines().count(), 1);
        assert!(!lab.try_sh(render).ok());
        lab.write("given", format!("git.lan {key}\n"));
        for prepare in ["true", "ssh-keygen -Hf given"] {
            lab.sh(&format!("{prepare}; ssh-keygen -F git.lan -f given"));
            assert!(!lab.try_sh(render).ok());
        }
    }
}

#[test]
fn slow_the_stages_start_after_the_users_reboot_or_at_once_if_it_is_called_off() {
    let lab = Lab::new();
    let start = |name: &str, ip: &str, verdict: &str| {
        let condition = format!("systemctl is-active cozybake.target >/root/state; {verdict}");
        let state = json!({"mode": "reboot", "condition": condition});
        let own = json!({"bootcmd": ["echo >>/root/boots"], "power_state": state});
        lab.write("own.yaml", own.to_string());
        lab.cluster(&format!(
            "distro: debian12\ncloud_config: [own.yaml]\nnodes: [{{name: {name}, role: server}}]"
        ));
        lab.machine(name).ip(ip).start()
    };
    let rebooting = start("rebooting", "10.0.0.10", "true");
    let staying = start("staying", "10.0.0.11", "false");
    for (guest, boots) in [(rebooting, "2"), (staying, "1")] {
        guest.wait_until("systemctl is-active cozybake@install");
        assert_eq!(guest.sh("cat /root/state"), "inactive");
        assert_eq!(guest.sh("wc -l </root/boots"), boots);
        guest.power_cut();
    }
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
