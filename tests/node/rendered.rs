//! What the real binary renders for a node, with its program both as written and at its shortest.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use serde_json::json;
use sha2::{Digest, Sha256};

use cozybake::for_tests::inspect::{self, Entry};

pub const FOUR_NODES: &str = "
nodes:
  - {name: server-1, role: server, ip: 10.0.0.10}
  - {name: server-2, role: server, ip: 10.0.0.11}
  - {name: server-3, role: server, ip: 10.0.0.12}
  - {name: agent-1, role: agent, ip: 10.0.0.20}
";

/// For a cluster file that needs AWS. Any other leaves the provider out.
pub const ON_AWS: &str = "provider: aws\n";

/// Stands for `--restore latest`.
pub const RESTORING: &str = "\n# restoring\n";
const BUCKET_KEYS: &str = "backup_access_key: the-access-key\nbackup_secret_key: the-secret-key\n";

pub struct Rendered {
    pub files: Vec<Entry>,
    pub readable: String,
    pub shortened: String,
}

pub fn sha256(text: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(text))
}

/// The cluster file may name `site-ca.pem`. With `bundle`, it gets a lock that pins the texts
/// `k3s`, `images`, `helm` and `chart`. With [`RESTORING`], the first server restores.
pub fn render(cluster: &str, name: &str) -> &'static Rendered {
    static MADE: Mutex<BTreeMap<String, &OnceLock<Rendered>>> = Mutex::new(BTreeMap::new());
    let key = format!("{name} of {cluster}");
    let slot = *MADE
        .lock()
        .unwrap()
        .entry(key)
        .or_insert_with(|| Box::leak(Box::default()));
    slot.get_or_init(|| render_anew(cluster, name))
}

fn render_anew(cluster: &str, name: &str) -> Rendered {
    let project = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(project.path().join(name), text).unwrap();
    let engine = cluster.lines().find(|line| line.starts_with("engine:"));
    let secrets = include_str!("../fixtures/secrets-v1.yaml").to_owned()
        + BUCKET_KEYS
        + engine.unwrap_or_default();
    write("cozybake.secrets.yaml", &secrets);
    write("site-ca.pem", include_str!("../fixtures/site-ca.pem"));
    if cluster.contains("bundle:") {
        let lock = include_str!("../fixtures/format-1.lock");
        let pins = [("a", "k3s"), ("c", "images"), ("d", "helm"), ("f", "chart")];
        let pin = |lock: String, (digit, text): (&str, &str)| {
            lock.replace(&digit.repeat(64), &sha256(text))
        };
        write("cozybake.lock", &pins.into_iter().fold(lock.into(), pin));
    }
    // Only AWS has `s3://`. Elsewhere a first server needs the room that OCI has.
    let needs_aws = cluster.contains(ON_AWS);
    let cluster = cluster.replace(ON_AWS, "");
    let (roomy, tight, room) = if needs_aws || cluster.contains("s3://") {
        ("aws", "aws", 16_384)
    } else {
        ("metal", "oci", 23_232)
    };
    write("cozybake.yaml", &format!("provider: {roomy}\n{cluster}"));
    let files = inspect::read(&user_data(project.path(), name))
        .unwrap()
        .files;
    let mut readable = program_in(&files);
    if needs_aws {
        run(project.path(), &["iso", "--node", name, "-o", "seed.iso"]);
        let medium = inspect::open(&project.path().join("seed.iso")).unwrap();
        readable = program_in(&medium.files);
    }

    // A program is shortened only for want of room, so a file of the user's takes up what is left
    // until it is.
    let is_ignition = ["fcos", "flatcar", "microos"]
        .iter()
        .any(|distro| cluster.contains(distro));
    let own = if is_ignition {
        "ignition: [own.ign]"
    } else {
        "cloud_config: [own.yaml]"
    };
    write(
        "cozybake.yaml",
        &format!("provider: {tight}\n{own}\n{cluster}"),
    );
    let mut filler = String::new();
    loop {
        let file = json!({"path": "/etc/own", "contents": {"source": format!("data:,x{filler}")}});
        write(
            "own.ign",
            &json!({"ignition": {"version": "3.3.0"}, "storage": {"files": [file]}}).to_string(),
        );
        write(
            "own.yaml",
            &format!("#cloud-config\nwrite_files: [{{path: /etc/own, content: x{filler}}}]"),
        );
        let user_data = user_data(project.path(), name);
        let program = program_in(&inspect::read(&user_data).unwrap().files);
        // On AWS the loader has its comments only once it is compressed.
        if has_comments(&program) && !has_comments(&readable) {
            readable = program;
        } else if !program.contains("begin_stage") {
            assert!(has_comments(&readable));
            return Rendered {
                files,
                readable,
                shortened: program,
            };
        }
        for _ in 0..=(room - user_data.len()) / 64 {
            filler += &sha256(&filler);
        }
    }
}

fn user_data(project: &Path, name: &str) -> Vec<u8> {
    let mut arguments = vec!["render", "--node", name];
    if fs::read_to_string(project.join("cozybake.yaml")).is_ok_and(|file| file.contains(RESTORING))
    {
        arguments.extend(["--restore", "latest"]);
    }
    run(project, &arguments)
}

fn run(project: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cozybake"));
    let output = command
        .current_dir(project)
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn program_in(files: &[Entry]) -> String {
    let program = files
        .iter()
        .find(|file| file.path.contains("/bin/cozybake-"))
        .unwrap();
    String::from_utf8(program.bytes.clone()).unwrap()
}

fn has_comments(program: &str) -> bool {
    program.contains("\n  # ")
}
