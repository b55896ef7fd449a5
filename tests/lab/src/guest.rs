//! A container or virtual machine, seen the same way.

use crate::machine::{BEFORE_FAILED, Spec};
use crate::sandbox::Sandbox;
use crate::shell::{Ran, Run, patience, quote, require, wait_for, wait_within};
use crate::{container, vm};
use serde_json::Value;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::thread;

/// The path that commands in a guest see.
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/opt/bin:/opt/lab/bin";

#[derive(Clone)]
pub struct Guest(Arc<Parts>);

pub struct Parts {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) spec: Spec,
    pub(crate) folder: PathBuf,
    pub(crate) cgroup: PathBuf,
    /// QEMU's guest agent serves one client at a time.
    pub(crate) agent: Mutex<()>,
}

impl Deref for Guest {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Guest {
    pub(crate) fn new(sandbox: Arc<Sandbox>, index: usize, spec: Spec) -> Self {
        let id = format!("guest{index}");
        let (folder, cgroup) = (sandbox.folder.join(&id), sandbox.cgroup.join(&id));
        fs::create_dir(&folder).unwrap();
        fs::create_dir_all(cgroup.join("launcher")).unwrap();
        let guest = Self(Arc::new(Parts {
            sandbox,
            spec,
            folder,
            cgroup,
            agent: Mutex::default(),
        }));
        guest.format();
        guest
    }

    fn format(&self) {
        match &self.spec.vm {
            Some(hardware) => vm::format(self, hardware),
            None => container::format(self),
        }
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// Returns at once. Commands wait for the boot.
    pub fn power_on(&self) {
        assert!(!self.is_on(), "{} is already on", self.name());
        let mut command = match &self.spec.vm {
            Some(hardware) => vm::boot(self, hardware),
            None => container::boot(self),
        };
        let console = File::options()
            .create(true)
            .append(true)
            .open(self.folder.join("console"))
            .unwrap();
        let mut child = command
            .stdin(Stdio::null())
            .stdout(console.try_clone().unwrap())
            .stderr(console)
            .spawn()
            .unwrap();
        let launcher = thread::spawn(move || child.wait());
        wait_for("a guest to start", || {
            require(self.is_on() || launcher.is_finished(), "still off")
        });
    }

    pub fn is_on(&self) -> bool {
        fs::read_to_string(self.cgroup.join("cgroup.events"))
            .is_ok_and(|events| events.contains("populated 1"))
    }

    /// Kills it outright. A virtual machine loses what it had not written to disk; a container does
    /// not.
    pub fn power_cut(&self) {
        fs::write(self.cgroup.join("cgroup.kill"), "1").unwrap();
        self.wait_off();
    }

    #[track_caller]
    pub fn wait_off(&self) {
        self.wait_for("power-off", || require(!self.is_on(), "still on"));
    }

    /// Shuts it down cleanly.
    #[track_caller]
    pub fn power_off(&self) {
        self.try_sh("systemctl poweroff");
        self.wait_off();
    }

    /// Reboots it cleanly, and waits for the next boot to begin.
    #[track_caller]
    pub fn reboot(&self) {
        self.power_off();
        self.power_on();
        self.wait_up();
    }

    /// Cuts the power and boots the same seed on a fresh disk. A virtual machine keeps its extra
    /// disks.
    pub fn rebuild(&self) {
        self.power_cut();
        self.format();
        self.power_on();
    }

    /// Drops all its traffic, while its link stays up, until [`Self::plug`] or a container's next
    /// boot.
    pub fn unplug(&self) {
        self.set_ports("nomaster");
    }

    pub fn plug(&self) {
        self.set_ports("master br0");
    }

    fn set_ports(&self, setting: &str) {
        for nic in &self.spec.nics {
            self.sandbox
                .command("ip")
                .args(["link", "set", &nic.port])
                .args(setting.split(' '))
                .run();
        }
    }

    /// Runs a bash script now, or fails if the guest cannot be reached.
    pub(crate) fn exec(&self, script: &str, input: &[u8]) -> Ran {
        let (path, kubeconfig) = (
            format!("PATH={PATH}"),
            "KUBECONFIG=/etc/rancher/k3s/k3s.yaml",
        );
        let argv = [
            "-i",
            &path,
            kubeconfig,
            "HOME=/root",
            "LANG=C.UTF-8",
            "bash",
            "-eo",
            "pipefail",
            "-c",
            script,
        ];
        let ran = match self.spec.vm {
            Some(_) => vm::exec(self, &argv, input),
            None => container::exec(self, &argv, input),
        };
        Ran {
            command: format!("{}: {script}", self.name()),
            ..ran
        }
    }

    #[track_caller]
    fn wait_up(&self) {
        self.wait_until("test -S /run/dbus/system_bus_socket");
    }

    /// Runs a bash script as root, stopping at its first error, once the guest has begun to boot.
    #[track_caller]
    pub fn try_sh(&self, script: &str) -> Ran {
        self.wait_up();
        self.exec(script, &[])
    }

    /// What a script prints. It has to succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).success()
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.wait_up();
        self.exec(
            &format!("f={}; mkdir -p \"${{f%/*}}\"; cat >\"$f\"", quote(path)),
            content.as_ref(),
        )
        .success();
    }

    /// Runs a script on the host, with a powered-off container's root mounted at `$ROOT`.
    #[track_caller]
    pub fn offline_sh(&self, script: &str) -> String {
        assert!(
            self.spec.vm.is_none() && !self.is_on(),
            "{} is not a container that is off",
            self.name()
        );
        container::offline(self)
            .args(["bash", "-eo", "pipefail", "-c", script])
            .run()
    }

    /// [`wait_for`], with more patience for a virtual machine.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, probe: impl FnMut() -> Result<T, String>) -> T {
        let limit = patience() * if self.spec.vm.is_some() { 4 } else { 1 };
        wait_within(limit, &format!("{what} on {}", self.name()), probe)
    }

    /// Repeats a script until it succeeds, across reboots, and returns what it then printed.
    #[track_caller]
    pub fn wait_until(&self, script: &str) -> String {
        self.wait_for(&format!("`{script}`"), || {
            assert!(self.is_on(), "{} is off", self.name());
            self.exec(script, &[]).result()
        })
    }

    #[track_caller]
    pub fn wait_console(&self, text: &str) {
        self.wait_for(&format!("`{text}` on the console"), || {
            require(self.console().contains(text), "not printed")
        });
    }

    fn try_status(&self) -> Result<Value, String> {
        assert!(self.is_on(), "{} is off", self.name());
        let ran = self.exec("cozybake-node status --json", &[]);
        serde_json::from_str(&ran.stdout).map_err(|error| format!("{error}: {ran}"))
    }

    /// `cozybake-node status --json`, as soon as there is one.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.wait_for("a status", || self.try_status())
    }

    /// Waits until a stage is in `state`, and returns its entry in the status.
    #[track_caller]
    pub fn wait_stage(&self, stage: &str, state: &str) -> Value {
        self.wait_for(&format!("{stage} to be {state}"), || {
            let status = self.try_status()?;
            let found =
                stages(&status).find(|entry| entry["stage"] == stage && entry["state"] == state);
            assert!(
                found.is_some() || status["state"] != "done",
                "{} finished before {stage} was {state}",
                self.name()
            );
            found.cloned().ok_or_else(|| status.to_string())
        })
    }

    /// Waits until every stage is done. A stage that has failed for good ends the scenario.
    #[track_caller]
    pub fn wait_done(&self) {
        self.wait_for("every stage", || {
            let status = self.try_status()?;
            assert!(
                stages(&status).all(|entry| entry["state"] != "failed"),
                "{} failed: {status}",
                self.name()
            );
            if status["state"] == "done" {
                Ok(())
            } else {
                Err(status.to_string())
            }
        });
        self.sh(&format!("test ! -e {BEFORE_FAILED}"));
    }

    /// All that it has printed, over all its boots.
    pub fn console(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join("console")).unwrap_or_default()).into()
    }

    /// Prints what someone looking into a failure would ask first.
    pub(crate) fn describe(&self) {
        let report = "set +e; cozybake-node status; systemctl --failed --no-legend; systemctl list-jobs --no-legend
            journalctl --no-hostname --lines 1000 | grep -v qemu-ga | tail -n 40 | cut -c -250
            grep -sE '^E|level=error' /var/log/standin-{containerd,kubelet}.log |
                grep -v 'cni plugin not' | tail -n 8 | cut -c -500
            test ! -e $KUBECONFIG || kubectl --request-timeout=10s get nodes,pods --all-namespaces --output wide";
        let ran = self.exec(report, &[]);
        let console = self.console();
        let tail: Vec<_> = console
            .lines()
            .rev()
            .take(if ran.code == -1 { 40 } else { 8 })
            .collect();
        let tail: Vec<_> = tail.into_iter().rev().collect();
        eprintln!(
            "===== {}\n{}{}--- console\n{}",
            self.name(),
            ran.stdout,
            ran.stderr,
            tail.join("\n")
        );
    }
}

fn stages(status: &Value) -> impl Iterator<Item = &Value> {
    status["stages"].as_array().into_iter().flatten()
}
