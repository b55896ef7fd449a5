//! A folder that stands in for a machine.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

use crate::rendered::render;

/// Paths that start so are moved into the folder. `/dev/tcp` is one, and so does not work.
const MOVED: [&str; 14] = [
    "/etc/",
    "/run/",
    "/var/",
    "/proc/",
    "/sys/",
    "/lib/",
    "/opt/",
    "/usr/local/",
    "/usr/sbin/ufw",
    "/dev/console",
    "/dev/disk/",
    "/dev/tcp/",
    "/dev/zvol/",
    "/dev/$POOL/",
];
const NOBODY: u32 = 65534;

pub struct Node {
    folder: tempfile::TempDir,
}

/// Runs a test on a new machine with the program as written, and on another with the shortened one.
pub fn on_node(cluster: &str, name: &str, test: impl Fn(&Node)) {
    let rendered = render(cluster, name);
    for (spelling, program) in [
        ("readable", &rendered.readable),
        ("shortened", &rendered.shortened),
    ] {
        eprintln!("with the {spelling} program");
        let node = Node {
            folder: tempfile::tempdir().unwrap(),
        };
        node.write("/fake.sh", include_str!("fake.sh"));
        let set_up = Command::new("bash")
            .args(["-c", include_str!("set-up.sh")])
            .env("ROOT", node.root())
            .status();
        assert!(set_up.unwrap().success());
        for file in &rendered.files {
            node.write(&file.path, &file.bytes);
        }
        node.set("");
        // Files stand in for disks.
        node.write("/program", node.moved(program).replace("[[ -b ", "[[ -f "));
        node.write("/etc/os-release", {
            let (id, version) = (node.setting("OS_ID"), node.setting("OS_VERSION"));
            format!("ID={id}\nVERSION_ID={version}\nVERSION_CODENAME=stable\n")
        });
        test(&node);
    }
}

impl Node {
    fn root(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    fn path(&self, path: &str) -> PathBuf {
        format!("{}{path}", self.root()).into()
    }

    pub fn moved(&self, text: &str) -> String {
        let mut moved = String::new();
        for (index, character) in text.char_indices() {
            let starts_path =
                character == '/' && moved.ends_with([' ', '=', '"', '\'', '<', '>', '(', '#']);
            if starts_path && MOVED.iter().any(|prefix| text[index..].starts_with(prefix)) {
                moved += self.root();
            }
            moved.push(character);
        }
        moved
    }

    fn as_on_a_machine(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes).replace(self.root(), "")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        self.as_on_a_machine(&fs::read(self.path(path)).expect(path))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    fn settings_file(&self) -> &'static str {
        if self.has("/etc/cozybake/payload.env") {
            "/etc/cozybake/payload.env"
        } else {
            "/etc/cozybake/node.env"
        }
    }

    /// A plain value of the program's settings, or nothing.
    pub fn setting(&self, name: &str) -> String {
        let settings = self.read(self.settings_file());
        settings
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
            .unwrap_or_default()
            .into()
    }

    pub fn set(&self, assignments: &str) {
        let settings = self.read(self.settings_file()) + assignments + "\n";
        self.write(self.settings_file(), self.moved(&settings));
    }

    /// Shell that runs first when this command is called. See fake.sh.
    pub fn fake(&self, command: &str, script: &str) {
        self.write(&format!("/fakes/{command}"), script);
    }

    /// Runs shell in the folder, with the program's PATH.
    pub fn sh(&self, script: &str) {
        let output = self.bash(&["-ec", script], 0);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    fn bash(&self, arguments: &[&str], seconds: u32) -> Output {
        let now: u32 = self
            .read("/proc/uptime")
            .split('.')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let mut command = Command::new(self.path("/path/bash"));
        command
            .args(arguments)
            .current_dir(self.root())
            .process_group(0)
            .env_clear();
        command
            .env("ROOT", self.root())
            .env("PATH", self.path("/path"))
            .env("STOP_AT", (now + seconds).to_string());
        // Should a path escape the move, it is not root who writes there.
        if [0, NOBODY].contains(&fs::metadata(self.root()).unwrap().uid()) {
            let owner = format!("{NOBODY}:{NOBODY}");
            assert!(
                Command::new("chown")
                    .args(["-Rh", &owner, self.root()])
                    .status()
                    .unwrap()
                    .success()
            );
            command.uid(NOBODY).gid(NOBODY);
        }
        command.output().unwrap()
    }

    /// The exit code and the output of `cozybake-node ARGUMENTS`.
    pub fn call(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.bash(&[&["program"], arguments].concat(), 0);
        (
            output.status.code().unwrap(),
            self.as_on_a_machine(&[output.stdout, output.stderr].concat()),
        )
    }

    /// Runs a stage until it ends, or has slept for this long. Returns whether it ended.
    pub fn run_for(&self, stage: &str, seconds: u32) -> bool {
        self.write("/calls", "");
        let output = self.bash(&["program", stage], seconds);
        assert_eq!(self.as_on_a_machine(&output.stderr), "");
        self.write("/journal", &output.stdout);
        assert!(
            matches!(output.status.code(), None | Some(0)),
            "{stage} ended with {}",
            output.status
        );
        output.status.success()
    }

    #[track_caller]
    pub fn finishes(&self, stage: &str) {
        assert!(self.run_for(stage, 10), "{}", self.read("/journal"));
    }

    /// Runs a stage up to its first pause, and returns "STATE: ERROR (REMEDY)".
    #[track_caller]
    pub fn stalls(&self, stage: &str) -> String {
        assert!(!self.run_for(stage, 0), "{}", self.read("/journal"));
        self.reason(stage.trim_end_matches("-watch"))
    }

    pub fn reason(&self, stage: &str) -> String {
        let status = self.status();
        let stage = status["stages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["stage"] == stage)
            .unwrap();
        let [state, error, remedy] =
            ["state", "error", "remedy"].map(|key| stage[key].as_str().unwrap());
        format!("{state}: {error} ({remedy})")
    }

    pub fn status(&self) -> Value {
        let calls = self.read("/calls");
        let status = serde_json::from_str(&self.call(&["status", "--json"]).1).unwrap();
        self.write("/calls", calls);
        status
    }

    /// The calls of the last stage that start with one of these.
    pub fn calls(&self, starts: &[&str]) -> Vec<String> {
        let is_wanted = |line: &&str| starts.iter().any(|start| line.starts_with(start));
        self.read("/calls")
            .lines()
            .filter(is_wanted)
            .map(String::from)
            .collect()
    }

    /// Gives it the data of a server that is in a cluster.
    pub fn make_member(&self) {
        self.write("/var/lib/rancher/k3s/server/db/etcd/member/wal/0.wal", "");
    }

    /// Leaves the install stage with nothing to download.
    pub fn skip_downloads(&self) {
        self.set("ARTIFACTS=()");
        self.write(&format!("{}/k3s", self.setting("BIN")), "");
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
