//! Drives the real binary in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

use cozybake::for_tests::profile::{self, Format, Profile};
use cozybake::for_tests::{Document, Filesystem, Volume};

pub const SECRETS: &str = include_str!("../fixtures/secrets-v1.yaml");
pub const ED25519_KEY: &str = include_str!("../fixtures/ed25519.pub").trim_ascii();
pub const RSA_KEY: &str = include_str!("../fixtures/rsa.pub").trim_ascii();
pub const FOUR_NODES: &str = "\
nodes:
  - {name: server-1, role: server, ip: 10.0.0.10}
  - {name: server-2, role: server, ip: 10.0.0.11}
  - {name: server-3, role: server, ip: 10.0.0.12}
  - {name: agent-1, role: agent, ip: 10.0.0.20}
";

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With this cluster file and the fixed secrets.
    pub fn new(cluster_file: &str) -> Self {
        let project = Self::empty();
        project
            .write("cozybake.yaml", cluster_file)
            .write("cozybake.secrets.yaml", SECRETS);
        project
    }

    /// Three servers and an agent on Rocky 10, with more settings and no size limit.
    pub fn four_nodes(more: &str) -> Self {
        Self::new(&format!(
            "distro: rocky10\nprovider: metal\n{FOUR_NODES}{more}"
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        if name.ends_with(".secrets.yaml") {
            fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o600)).unwrap();
        }
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `args` are split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cozybake"));
        command
            .current_dir(self.0.path())
            .args(shlex::split(args).unwrap());
        command
    }

    pub fn run(&self, args: &str) -> Output {
        self.command(args).output().unwrap()
    }

    /// The stdout of a call that must succeed.
    #[track_caller]
    pub fn bytes(&self, args: &str) -> Vec<u8> {
        let output = self.run(args);
        assert!(
            output.status.success(),
            "`{args}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> String {
        String::from_utf8(self.bytes(args)).unwrap()
    }

    /// The stderr of a call that must succeed.
    #[track_caller]
    pub fn messages(&self, args: &str) -> String {
        let output = self.run(args);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "`{args}` failed: {stderr}");
        stderr
    }

    /// The stderr of a call that must exit 2, print nothing and touch no file.
    #[track_caller]
    pub fn refused(&self, args: &str) -> String {
        let before = self.tree();
        let output = self.run(args);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "`{args}` said: {stderr}");
        assert!(output.stdout.is_empty(), "`{args}` printed something");
        assert!(before == self.tree(), "`{args}` touched a file");
        stderr
    }

    /// Every file's bytes, and every folder.
    pub fn tree(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut tree, mut folders) = (BTreeMap::new(), vec![self.0.path().to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_dir() {
                    folders.push(path.clone());
                }
                tree.insert(path.clone(), fs::read(path).unwrap_or_default());
            }
        }
        tree
    }

    #[track_caller]
    pub fn node(&self, name: &str) -> Machine {
        Machine::from(&self.bytes(&format!("render --node {name}")))
    }
}

/// What a rendered file puts on a machine.
pub struct Machine(pub cozybake::for_tests::inspect::Contents);

impl Machine {
    pub fn from(rendered: &[u8]) -> Self {
        Self(cozybake::for_tests::inspect::read(rendered).unwrap())
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.files.iter().any(|file| file.path == path)
    }

    #[track_caller]
    pub fn file(&self, path: &str) -> &str {
        let file = self.0.files.iter().find(|file| file.path == path);
        str::from_utf8(&file.unwrap_or_else(|| panic!("no {path}")).bytes).unwrap()
    }

    /// Every document of a YAML file.
    #[track_caller]
    pub fn objects(&self, path: &str) -> Vec<Value> {
        Document::parse_all(None, self.file(path))
            .unwrap()
            .iter()
            .map(|document| document.decode().unwrap())
            .collect()
    }

    pub fn k3s(&self) -> Value {
        self.objects("/etc/rancher/k3s/config.yaml").remove(0)
    }

    pub fn package_values(&self) -> Value {
        self.objects("/etc/cozybake/platform/20-package.yaml")[0]["spec"]["components"]["platform"]
            ["values"]
            .take()
    }

    /// A setting of the node program, as bash reads it.
    pub fn env(&self, name: &str) -> Vec<String> {
        let script = format!(
            "{}\nfor word in \"${{{name}[@]}}\"; do printf '%s\\0' \"$word\"; done",
            self.file("/etc/cozybake/node.env")
        );
        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
        String::from_utf8(output.stdout)
            .unwrap()
            .split_terminator('\0')
            .map(String::from)
            .collect()
    }

    /// One column of the artifact table, for each architecture's row of this name.
    pub fn artifact(&self, name: &str, column: &str) -> Vec<String> {
        let columns = [
            "kind",
            "architecture",
            "name",
            "version",
            "url",
            "sha256",
            "checksums_url",
        ];
        let index = columns.iter().position(|known| *known == column).unwrap();
        let rows = self.env("ARTIFACTS");
        let named = rows
            .iter()
            .filter(|row| row.split(' ').nth(2) == Some(name));
        named
            .map(|row| row.split(' ').nth(index).unwrap_or("-").to_owned())
            .collect()
    }

    /// All of its files' text but the node program's, whose spelling depends on the room.
    pub fn all_but_the_program(&self) -> String {
        let others = self
            .0
            .files
            .iter()
            .filter(|file| !file.path.contains("/cozybake-node"));
        others
            .map(|file| String::from_utf8_lossy(&file.bytes))
            .collect()
    }

    /// All of its files' text but the report's script, which is the same on every machine.
    pub fn everything(&self) -> String {
        self.0
            .files
            .iter()
            .filter(|file| !file.path.ends_with("/cozybake-node-report"))
            .map(|file| String::from_utf8_lossy(&file.bytes))
            .collect()
    }
}

pub fn iso_of(volume: &Volume) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    volume.write(file.as_file(), Filesystem::Iso).unwrap();
    fs::read(file).unwrap()
}

pub fn distros(format: Format) -> Vec<String> {
    profile::built_in_names()
        .into_iter()
        .filter(|name| Profile::built_in(name).unwrap().format == format)
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
