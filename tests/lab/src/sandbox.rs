//! One scenario's folder, network namespace and cgroup. `scripts/sandbox` holds them and takes them
//! away.

use crate::cache::lab_file;
use crate::shell::Run;
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::thread;

/// Where the lab's services listen. Guests share its /24.
pub const LAB_IP: &str = "10.0.0.1";

pub(crate) struct Sandbox {
    pub folder: PathBuf,
    pub cgroup: PathBuf,
    pub pid: u32,
    holder: Mutex<Child>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("cozybake-lab-")
            .tempdir_in("/var/tmp")
            .unwrap()
            .keep();
        let hierarchy = Command::new("findmnt")
            .args(["-fn", "-t", "cgroup2", "-o", "TARGET"])
            .run();
        let cgroup = Path::new(&hierarchy).join(folder.file_name().unwrap());
        let mut holder = Command::new("unshare")
            .arg("--net")
            .args([&lab_file("scripts/sandbox"), &folder, &cgroup])
            .arg(LAB_IP)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Out of reach of Ctrl-C, so that it can clean up after one.
            .process_group(0)
            .spawn()
            .unwrap();
        let ready = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(
            ready.is_some(),
            "making the lab's network, which needs root"
        );
        Self {
            folder,
            cgroup,
            pid: holder.id(),
            holder: Mutex::new(holder),
        }
    }

    /// A command that runs in the lab's network and ends with the scenario at the latest.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.command_in(&self.cgroup.join("host"), program)
    }

    pub fn command_in(&self, cgroup: &Path, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("sh");
        command
            .args(["-c", r#"echo $$ >"$0" && exec nsenter "$@""#])
            .arg(cgroup.join("cgroup.procs"));
        command
            .args(["--net", "--target", &self.pid.to_string()])
            .arg(program);
        command
    }

    /// Runs `job` on a thread in the lab's network. Sockets that it opens stay in that network.
    pub fn inside<T: Send>(&self, job: impl FnOnce() -> T + Send) -> T {
        let network = File::open(format!("/proc/{}/ns/net", self.pid)).unwrap();
        let enter = || {
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network)).unwrap()
        };
        let result = thread::scope(|scope| {
            let thread = scope.spawn(|| {
                enter();
                job()
            });
            thread.join()
        });
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Ends every process and removes every file.
    pub fn close(&self) {
        // `wait` closes the holder's standard input first.
        self.holder.lock().unwrap().wait().unwrap();
    }
}

/// Every process in a cgroup and below it.
pub(crate) fn processes(cgroup: &Path) -> Vec<String> {
    let own = fs::read_to_string(cgroup.join("cgroup.procs")).unwrap_or_default();
    let children = fs::read_dir(cgroup).into_iter().flatten().flatten();
    let below = children.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    own.lines()
        .map(String::from)
        .chain(below.flat_map(|entry| processes(&entry.path())))
        .collect()
}
