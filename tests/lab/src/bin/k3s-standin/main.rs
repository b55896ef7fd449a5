//! A stand-in for k3s, around the real etcd, Kubernetes, containerd and runc. In a pod, it stands
//! in for Cozystack.
//!
//! It refuses what k3s refuses, in k3s's words, and keeps its state where k3s does. Between
//! themselves, stand-ins speak a protocol of their own.

mod agent;
mod api;
mod apiserver;
mod bootstrap;
mod config;
mod containerd;
mod controller;
mod cozystack;
mod etcd;
mod flags;
mod front;
mod kubeconfig;
mod kubelet;
mod node;
mod packaged;
mod parts;
mod pki;
mod registries;
mod remote;
mod scheduling;
mod server;
mod snapshot;
mod supervisor;
mod system;

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail};

use config::{Config, Role};

fn main() {
    let args: Vec<String> = env::args().collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    system::exit_on_error(run(&args));
}

fn run(args: &[&str]) -> Result<()> {
    match args {
        [name, rest @ ..] if name.ends_with("kubectl") => kubectl(rest),
        [_, "kubectl", rest @ ..] => kubectl(rest),
        [_, "server"] => server::run(&set_up(Role::Server)?),
        [_, "server", flags @ ..] => {
            snapshot::reset(&set_up(Role::Server)?.with_flags(flags, snapshot::RESET_FLAGS)?)
        }
        [_, "etcd-snapshot", "save", flags @ ..] => {
            snapshot::save(&Config::load(Role::Server)?.with_flags(flags, snapshot::SAVE_FLAGS)?)
        }
        [_, "agent"] => agent::run(&set_up(Role::Agent)?),
        [_, "cozystack", rest @ ..] => cozystack::run(rest),
        [_, "--version" | "-v"] => {
            println!("k3s version {} (stand-in)", node::VERSION);
            Ok(())
        }
        _ => {
            bail!(
                "the stand-in knows `server`, `agent`, `etcd-snapshot save`, `kubectl` and `--version`"
            )
        }
    }
}

fn set_up(role: Role) -> Result<Config> {
    let config = Config::load(role)?;
    packaged::unpack_plugins()?;
    if role == Role::Server {
        packaged::unpack_manifests(&config)?;
    }
    Ok(config)
}

fn kubectl(args: &[&str]) -> Result<()> {
    let mut command = Command::new(system::program("kubectl"));
    if env::var_os("KUBECONFIG").is_none() {
        command.env("KUBECONFIG", kubeconfig::ADMIN);
    }
    Err(command.args(args).exec()).context("running kubectl")
}
