//! `k3s agent`: gets its certificates from a server, and runs a kubelet behind a loopback port
//! balanced over the healthy ones. Like k3s, it does not exit when it is refused: it says why, at
//! level `info` for a password, and tries again.

use std::io::copy;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::api::Api;
use crate::config::Config;
use crate::node::{self, Node};
use crate::remote::{Remote, Token};
use crate::supervisor::Welcome;
use crate::{kubelet, system};

const BALANCER: &str = "/var/lib/rancher/k3s/agent/etc/k3s-agent-load-balancer.json";

pub fn run(config: &Config) -> Result<()> {
    let token = Token::parse(&config.secret("token")?.context("--token is required")?)?;
    let url = config.get("server").context("--server is required")?;
    let node = Node::describe(config)?;
    let port = config.port("lb-server-port", 6444)?;
    let listener = TcpListener::bind(("127.0.0.1", port))?;

    let mut urls = vec![url.to_string()];
    urls.extend(
        remembered(url)
            .iter()
            .map(|address| format!("https://{address}")),
    );
    let mut next = urls.iter().cycle();
    let remote = system::retry(
        "error",
        &format!("Failed to validate connection to cluster at {url}"),
        || Remote::connect(next.next().context("a server")?, &token, "node"),
    );
    let welcome: Welcome = system::retry(
        "info",
        "Waiting to retrieve agent configuration; server is not ready",
        || remote.call("node", &node),
    );
    system::write(BALANCER, &serde_json::to_string(&(url, &welcome.servers))?)?;
    let servers = Arc::new(Mutex::new(welcome.servers.clone()));
    let (first_url, followed) = (url.to_string(), servers.clone());
    thread::spawn(move || system::exit_on_error(follow(&first_url, &token, &followed)));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let servers = servers.lock().unwrap().clone();
            thread::spawn(move || balance(&client, &servers));
        }
    });

    let mut parts = kubelet::start(config, &node, &welcome, port)?;
    let api = Api::new(port, &welcome.server_ca, &welcome.client)?;
    parts.wait_for(|| {
        api.get(&node::path(&node.name))?
            .map(drop)
            .context("not registered")
    })?;
    system::log("info", "k3s agent is up and running");
    system::notify_ready()?;
    parts.watch()
}

/// Takes the cluster's list of servers from the first one that answers, and puts that one first.
fn follow(url: &str, token: &Token, servers: &Mutex<Vec<SocketAddr>>) -> Result<()> {
    let ask = |server: SocketAddr| -> Result<Vec<SocketAddr>> {
        let remote = Remote::connect(&format!("https://{server}"), token, "node")?;
        let mut listed: Vec<SocketAddr> = remote.call("apiservers", &())?;
        listed.sort_by_key(|other| *other != server);
        Ok(listed)
    };
    loop {
        thread::sleep(Duration::from_secs(10));
        let known = servers.lock().unwrap().clone();
        if let Some(listed) = known.into_iter().find_map(|server| ask(server).ok()) {
            system::write(BALANCER, &serde_json::to_string(&(url, &listed))?)?;
            *servers.lock().unwrap() = listed;
        }
    }
}

/// The servers learnt earlier, which k3s uses only while `server` stays the same.
fn remembered(url: &str) -> Vec<SocketAddr> {
    let stored = system::read(BALANCER)
        .ok()
        .and_then(|text| serde_json::from_str::<(String, _)>(&text).ok());
    stored
        .filter(|(then, _)| then == url)
        .map_or_else(Vec::new, |(_, servers)| servers)
}

fn balance(client: &TcpStream, servers: &[SocketAddr]) {
    let Some(server) = servers
        .iter()
        .find_map(|server| TcpStream::connect_timeout(server, Duration::from_secs(2)).ok())
    else {
        return;
    };
    for stream in [client, &server] {
        stream.set_nodelay(true).ok();
    }
    let pipe = |mut from: &TcpStream, mut to: &TcpStream| {
        copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
    };
    thread::scope(|scope| {
        scope.spawn(|| pipe(client, &server));
        scope.spawn(|| pipe(&server, client));
    });
}
