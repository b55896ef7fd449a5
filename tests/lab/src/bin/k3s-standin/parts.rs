//! The real programs that k3s has built in. When one of them ends, so does k3s.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::{etcd, system};

/// Only containers have it.
const WITH_OWN_KERNEL: &str = "/usr/local/sbin/with-own-kernel";

/// Dropping it ends them.
#[derive(Default)]
pub struct Parts(Vec<(&'static str, Child)>);

impl Parts {
    /// The unit kills only the main process, so a part dies with the thread that starts it.
    pub fn start(
        &mut self,
        name: &'static str,
        args: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let output = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(log_file(name))?;
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL"]);
        if ["kubelet", "containerd"].contains(&name) && system::exists(WITH_OWN_KERNEL) {
            command.args([
                "unshare",
                "--mount",
                "--propagation=unchanged",
                WITH_OWN_KERNEL,
            ]);
        }
        command
            .arg(system::program(name))
            .args(args)
            .env_remove("NOTIFY_SOCKET");
        command.env(
            "PATH",
            format!("{}:{}", std::env::var("PATH")?, system::PROGRAMS),
        );
        command
            .envs([("GOMAXPROCS", "1"), ("GOGC", "200")])
            .stdout(output.try_clone()?)
            .stderr(output);
        self.0.push((
            name,
            command
                .spawn()
                .with_context(|| format!("starting {name}"))?,
        ));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn check(&mut self) -> Result<()> {
        for (name, child) in &mut self.0 {
            let Some(status) = child.try_wait()? else {
                continue;
            };
            let output = system::read(&log_file(name))?;
            let last: Vec<&str> = output.lines().rev().take(60).collect();
            if *name == "etcd"
                && last
                    .iter()
                    .any(|line| line.contains("permanently removed from the cluster"))
            {
                etcd::write_tombstone()?;
                fs::remove_file(log_file(name))?;
                bail!(
                    "this node has been removed from the cluster please restart k3s to rejoin the cluster"
                );
            }
            // An error of several lines goes on in indented ones.
            let length = last
                .iter()
                .take_while(|line| line.starts_with([' ', '\t']))
                .count()
                + 1;
            let error: Vec<&str> = last
                .iter()
                .take(length)
                .rev()
                .map(|line| line.trim())
                .collect();
            bail!("{name} exited: {status}: {}", error.join(" "));
        }
        Ok(())
    }

    pub fn wait_for(&mut self, ready: impl Fn() -> Result<()>) -> Result<()> {
        while ready().is_err() {
            self.check()?;
            sleep(Duration::from_millis(300));
        }
        Ok(())
    }

    /// Returns only when one has ended.
    pub fn watch(&mut self) -> Result<()> {
        loop {
            self.check()?;
            sleep(Duration::from_secs(1));
        }
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        for (_, child) in &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

/// A part's command line. The `extra` ones, from a key such as `kubelet-arg`, take the place of
/// ours.
pub fn flags<'a>(
    ours: impl IntoIterator<Item = (&'a str, String)>,
    extra: &'a [String],
) -> BTreeMap<&'a str, String> {
    let mut flags = BTreeMap::from_iter(ours);
    for argument in extra {
        let (flag, value) = argument.split_once('=').unwrap_or((argument, "true"));
        flags.insert(flag.trim_start_matches('-'), value.into());
    }
    flags
}

pub fn spelt(flags: BTreeMap<&str, String>) -> impl Iterator<Item = String> {
    flags
        .into_iter()
        .map(|(flag, value)| format!("--{flag}={value}"))
}

fn log_file(name: &str) -> String {
    format!("/var/log/standin-{name}.log")
}
