//! `k3s server`: resumes, joins or founds, in k3s's order of preference, and lives as long as its
//! parts do.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::api::Api;
use crate::bootstrap::Bootstrap;
use crate::config::Config;
use crate::etcd::{self, Etcd};
use crate::node::Node;
use crate::parts::Parts;
use crate::pki::Authority;
use crate::remote::{Remote, Token};
use crate::supervisor::Supervisor;
use crate::{apiserver, controller, front, kubeconfig, kubelet, scheduling, snapshot, system};

const MANIFESTS: &str = "/var/lib/rancher/k3s/server/manifests";

pub fn run(config: &Config) -> Result<()> {
    let node = Node::describe(config)?;
    etcd::honour_tombstone()?;
    std::fs::remove_file(snapshot::RESET_FLAG).ok();
    let on_etcd = etcd::has_data(etcd::DATA)
        || config.get("server").is_some()
        || config.enabled("cluster-init");
    let folder = if on_etcd { etcd::DATA } else { etcd::SQLITE };
    let (bootstrap, sponsor) =
        prepare(config, folder).context("starting kubernetes: preparing server")?;

    let port = config.port("https-listen-port", 6443)?;
    let (server_ca, client_ca) = (Authority::open("server-ca")?, Authority::open("client-ca")?);
    let serving = server_ca.serving(names(config, &node))?;
    let admin = client_ca.client("system:admin", Some("system:masters"))?;
    kubeconfig::write(kubeconfig::ADMIN, port, &server_ca.pem, &admin)?;
    kubeconfig::write(scheduling::KUBECONFIG, port + 1, &server_ca.pem, &admin)?;
    let api = Api::new(port + 1, &server_ca.pem, &admin)?;
    let supervisor = Arc::new(Supervisor {
        server_ca,
        client_ca,
        bootstrap,
        api: api.clone(),
        cluster_domain: config.critical()["cluster-domain"].clone(),
        ip: node.ip.clone(),
        port,
        ready: false.into(),
    });
    front::start(supervisor.clone(), &serving)?;

    let member = if on_etcd {
        etcd::member_name(&node.name)?
    } else {
        "sqlite".into()
    };
    // Like k3s, it asks the one server that it was given, for ever.
    let join = |sponsor: Remote| {
        let address: String = system::retry(
            "info",
            "Waiting to retrieve etcd cluster member list",
            || sponsor.call("etcd", &()),
        );
        Etcd::at(&address)?.join(&node.name, &member, &node.ip)
    };
    let peers = sponsor
        .map(join)
        .transpose()
        .context("etcd cluster join failed")?;
    peers
        .iter()
        .try_for_each(|_| system::write(etcd::LEARNER, ""))?;
    let mut parts = Parts::default();
    etcd::start(&mut parts, folder, &member, &node.ip, peers)?;
    let local = Etcd::at("127.0.0.1")?;
    parts.wait_for(|| local.check())?;
    parts.wait_for(|| supervisor.bootstrap.save_in(&local))?;
    std::fs::remove_file(etcd::LEARNER).ok();
    apiserver::start(&mut parts, config, port + 1, &node.ip, &serving, &admin)?;
    parts.wait_for(|| api.check())?;
    supervisor.ready.store(true, Ordering::Relaxed);
    system::log("info", "k3s is up and running");
    system::notify_ready()?;

    thread::scope(|scope| {
        scope.spawn(|| controller::run(&api, &local));
        scope.spawn(|| system::exit_on_error(scheduling::run(config, &local)));
        scope.spawn(|| {
            system::exit_on_error(run_node(
                config,
                &supervisor,
                &node,
                if on_etcd { Some(&member) } else { None },
            ))
        });
        scope.spawn(|| system::retry("error", "Failed to process config", apply_manifests));
        system::exit_on_error(parts.watch());
    });
    Ok(())
}

/// A server is a node too, though k3s is ready before that node has registered.
fn run_node(
    config: &Config,
    supervisor: &Supervisor,
    node: &Node,
    member: Option<&str>,
) -> Result<()> {
    let welcome = system::retry(
        "info",
        "Waiting to retrieve agent configuration; server is not ready",
        || supervisor.welcome(node),
    );
    let mut parts = kubelet::start(config, node, &welcome, supervisor.port + 1)?;
    parts.wait_for(|| node.mark_as_server(&supervisor.api, member))?;
    parts.watch()
}

/// The shared data, and the server to join through if this one has no data.
fn prepare(config: &Config, folder: &str) -> Result<(Bootstrap, Option<Remote>)> {
    let connect = |url| {
        let token = Token::parse(
            &config
                .secret("token")?
                .context("K3S_TOKEN is required to join a cluster")?,
        )?;
        Remote::connect(url, &token, "server")
    };
    let (bootstrap, sponsor) = match config.get("server") {
        url if etcd::has_data(folder) => {
            system::log(
                "info",
                "Managed etcd cluster bootstrap already complete and initialized",
            );
            // With no server to ask, k3s starts a copy of the data as a cluster of its own, which
            // needs a voter.
            let can_reconcile =
                !system::exists(etcd::LEARNER) || url.is_some_and(|url| connect(url).is_ok());
            ensure!(can_reconcile, "Failed to reconcile with temporary etcd");
            (Bootstrap::stored(config)?, None)
        }
        Some(url) => {
            let remote = connect(url)?;
            system::log("info", "Managed etcd cluster not yet initialized");
            let bootstrap: Bootstrap = remote.call("server-bootstrap", &())?;
            bootstrap
                .compare_settings(config)
                .context("failed to validate server configuration")?;
            (bootstrap, Some(remote))
        }
        None => {
            let sqlite = folder == etcd::SQLITE;
            system::log(
                "info",
                if sqlite {
                    "Configuring sqlite3 database connection pooling"
                } else {
                    "Managed etcd cluster initializing"
                },
            );
            (Bootstrap::found(config)?, None)
        }
    };
    bootstrap.reconcile(config)?;
    Ok((bootstrap, sponsor))
}

fn names(config: &Config, node: &Node) -> Vec<String> {
    let own = [
        "localhost",
        "127.0.0.1",
        "kubernetes",
        "kubernetes.default",
        &node.name,
        &node.ip,
    ]
    .map(String::from);
    [
        own.into(),
        node.external_ips.clone(),
        config.split("advertise-address"),
        config.split("tls-san"),
    ]
    .concat()
}

fn apply_manifests() -> Result<()> {
    if system::exists(MANIFESTS) {
        let mut kubectl = Command::new(system::program("kubectl"));
        system::run(kubectl.args([
            "--kubeconfig",
            kubeconfig::ADMIN,
            "apply",
            "--recursive",
            "--filename",
            MANIFESTS,
        ]))?;
    }
    Ok(())
}
