//! The tree over HTTP, which sends installed machines to their disks. No path in a request is ever
//! joined to one on disk.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::body::HttpBody;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tower_http::services::ServeFile;

use super::discovery::{self, Discovery};
use super::reload::{Reload, Trees};
use super::state::{self, Holding, Store};
use super::{BootTree, Loader, connection, obstacle, standing};
use crate::base::assets;
use crate::base::findings::Findings;
use crate::base::values::{Mac, Sha256};
use crate::cluster::Machine;
use crate::deliver::installer::{InstallationId, Outcome};

/// Bound before the downloads, so that a port in use is found at once.
pub struct Listener(TcpListener, Runtime);

impl Listener {
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .max_blocking_threads(8)
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async {
            let socket = if address.is_ipv4() {
                TcpSocket::new_v4()
            } else {
                TcpSocket::new_v6()
            }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(4096)
        });
        Ok(Self(
            listener.with_context(|| format!("listening on {address}"))?,
            runtime,
        ))
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.0.local_addr()?)
    }

    /// Until it is interrupted.
    pub fn serve(
        self,
        tree: BootTree,
        store: Store,
        discovers: bool,
        reload: Reload,
    ) -> Result<()> {
        let (state, Self(listener, runtime)) = (store.read()?, self);
        tree.say_obstacles();
        tree.machines()
            .for_each(|machine| standing::say(machine, &state));
        if discovers {
            say_line!("Unknown machines report what they have, and wait to be listed.");
        }
        let server = Arc::new(Server {
            trees: Trees::new(tree),
            store,
            discovery: discovers.then(Mutex::default),
        });
        let router = Router::new()
            .route(
                "/boot.ipxe",
                get(|State(server)| decide(server, Server::first_script)),
            )
            .route("/machine/{file}", get(script))
            .route("/node/{name}/{token}/{file}", get(answer).post(report))
            .fallback_service(get(file).with_state(server.clone()))
            .layer(middleware::from_fn(refuse_bodies))
            .merge(discovery::routes::router())
            .with_state(server.clone());
        let end = interruption(&runtime)?;
        runtime.spawn(connection::accept(listener, router, connection::TIMEOUTS));
        say_line!("serving {}/boot.ipxe", server.trees.newest().url);
        reload.watch.run(&end, reload.read, |project| {
            let before = server.trees.newest();
            let tree = (reload.build)(project, &before)?;
            let state = server.store.read()?;
            server.trees.replace(tree);
            standing::say_changes(&before, &server.trees, &state);
            Ok(())
        });
        Ok(())
    }
}

/// Gets word of SIGINT and SIGTERM, since ending in order removes temporary files.
fn interruption(runtime: &Runtime) -> Result<mpsc::Receiver<()>> {
    let (sender, receiver) = mpsc::channel();
    let _inside = runtime.enter();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signal, sender) = (signal(kind)?, sender.clone());
        runtime.spawn(async move {
            signal.recv().await;
            sender.send(()).ok();
            // A changed cluster file may have begun a long download.
            tokio::time::sleep(Duration::from_secs(5)).await;
            std::process::exit(0);
        });
    }
    Ok(receiver)
}

pub(super) struct Server {
    pub trees: Trees,
    pub store: Store,
    pub discovery: Option<Mutex<Discovery>>,
}

pub(super) type Shared = State<Arc<Server>>;
pub(super) type Peer = Extension<SocketAddr>;
/// Nothing stands for "not found".
pub(super) type Decision = Result<Option<Vec<u8>>>;

async fn refuse_bodies(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        next.run(request).await
    } else {
        StatusCode::PAYLOAD_TOO_LARGE.into_response()
    }
}

async fn file(State(server): Shared, request: Request) -> Response {
    let name = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let find = |name| server.trees.all().iter().find_map(|tree| tree.file(name));
    let Some(path) = name.strip_prefix('/').and_then(find) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match ServeFile::new(&path).try_call(request).await {
        Ok(response) => response.into_response(),
        Err(error) => {
            failure(&anyhow::Error::new(error).context(format!("reading {}", path.display())))
        }
    }
}

async fn script(
    State(server): Shared,
    Extension(peer): Peer,
    Path(file): Path<String>,
) -> Response {
    decide(server, move |server| server.script(&file, peer.ip())).await
}

async fn answer(
    State(server): Shared,
    Extension(peer): Peer,
    Path([name, token, file]): Path<[String; 3]>,
) -> Response {
    decide(server, move |server| {
        server.answer(&name, &token, &file, peer.ip())
    })
    .await
}

async fn report(
    State(server): Shared,
    Path([name, token, outcome]): Path<[String; 3]>,
) -> Response {
    decide(server, move |server| server.report(&name, &token, &outcome)).await
}

/// On a thread that may wait for the disk.
pub(super) async fn decide(
    server: Arc<Server>,
    job: impl FnOnce(&Server) -> Decision + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || job(&server))
        .await
        .map_err(Into::into)
        .flatten()
    {
        // A proxy that kept a script would start the installer at every boot.
        Ok(Some(bytes)) => (
            [
                (header::CONTENT_TYPE, "text/plain"),
                (header::CACHE_CONTROL, "no-store"),
            ],
            bytes,
        )
            .into_response(),
        Ok(None) => StatusCode::NOT_FOUND.into_response(),
        Err(error) => failure(&error),
    }
}

fn failure(error: &anyhow::Error) -> Response {
    match error.downcast_ref::<Findings>() {
        Some(findings) => say!("{findings}"),
        None => say_line!("error: {error:#}"),
    }
    StatusCode::INTERNAL_SERVER_ERROR.into_response()
}

impl Server {
    fn first_script(&self) -> Decision {
        Ok(Some(self.trees.newest().common_script("boot.ipxe")?.into()))
    }

    /// Begins an installation, and returns its folder.
    pub fn begin(
        &self,
        tree: &Arc<BootTree>,
        machine: &Machine,
        state: &state::State,
    ) -> Result<String> {
        self.trees.begin(mac_of(machine), tree);
        folder(tree, machine, state)
    }

    /// The tree in which this is a machine's own token.
    fn tree_for(
        &self,
        name: &str,
        token: &str,
        state: &state::State,
    ) -> Result<Option<Arc<BootTree>>> {
        // Digests are compared, so that the time it takes says nothing of the token.
        let given = Sha256::of(format!("node/{name}/{token}"));
        for tree in self.trees.all() {
            if let Some(machine) = tree.named(name)
                && Arc::ptr_eq(&self.trees.of(mac_of(machine)), &tree)
                && Sha256::of(folder(&tree, machine, state)?) == given
            {
                return Ok(Some(tree));
            }
        }
        Ok(None)
    }

    fn script(&self, file: &str, peer: IpAddr) -> Decision {
        let Some((mac, loader)) = parse_script_name(file) else {
            return Ok(None);
        };
        self.trees.end(&mac);
        let tree = self.trees.newest();
        let Some(machine) = tree.with_mac(&mac) else {
            if let Some(script) = discovery::routes::boot_script(self, &tree, &mac, loader)? {
                say_line!("unknown machine at {peer}: {mac} boots the deploy system, to report");
                return Ok(Some(script.into()));
            }
            match tree
                .listed_with_mac(&mac)
                .and_then(|machine| Some((&machine.name, obstacle(machine)?)))
            {
                Some((name, reason)) => say_line!("{name}: sent to its disk, as {reason}"),
                None => say_line!(
                    "unknown machine at {peer}: sent to its disk; to install it, give a node `mac: \"{mac}\"`"
                ),
            }
            return Ok(None);
        };
        let state = self.store.read()?;
        if state.is_installed(machine) {
            say_line!(
                "{}: sent to its disk, as {}",
                machine.name,
                standing::why_kept(machine, &state)
            );
            let template = format!("netboot/installed.{loader}.j2");
            let script = assets::template(&template, json!({"name": machine.name}))?;
            return Ok(Some(script.into()));
        }
        say_line!("{}: installing; {peer} took its boot script", machine.name);
        let folder = self.begin(&tree, machine, &state)?;
        Ok(Some(tree.install_script(loader, machine, &folder)?.into()))
    }

    fn answer(&self, name: &str, token: &str, file: &str, peer: IpAddr) -> Decision {
        let state = self.store.read()?;
        let Some(tree) = self.tree_for(name, token, &state)? else {
            return Ok(None);
        };
        let Some(machine) = tree.named(name).filter(|it| !state.is_installed(it)) else {
            return Ok(None);
        };
        let folder = folder(&tree, machine, &state)?;
        let found = tree
            .answers(machine, &folder, true, state.order(machine))?
            .0
            .into_iter()
            .find(|(known, _)| *known == file);
        Ok(found
            .inspect(|(file, _)| say_line!("{name}: installing; {peer} took its {file}"))
            .map(|(_, bytes)| bytes))
    }

    /// A report can be repeated, as the answer to the first may be lost.
    fn report(&self, name: &str, token: &str, report: &str) -> Decision {
        let tree = self.tree_for(name, token, &self.store.read()?)?;
        let Some(machine) = tree.as_ref().and_then(|tree| tree.named(name)) else {
            return Ok(None);
        };
        if let Some(news) = parse_news(report) {
            say_line!("{name}: {news}");
            return Ok(Some(Vec::new()));
        }
        let Some((outcome, id)) = parse_report(report) else {
            return Ok(None);
        };
        let say_stopped = |reason: &str| {
            say_line!(
                "{name}: stopped with nothing written, as its `install_disk` {reason}; its console lists the disks"
            );
        };
        match (outcome, id) {
            (Outcome::DiskMissing, _) => say_stopped("is not there"),
            (Outcome::DiskAmbiguous, _) => say_stopped("fits several disks"),
            (Outcome::DataDiskMissing, _) => say_stopped("may be a data disk that was not found"),
            (Outcome::DiskIsPartition, _) => say_stopped("is not a whole disk"),
            (Outcome::DiskInUse, _) => say_stopped("is in use"),
            (Outcome::DiskHoldsData, _) => say_stopped("is one of its data disks"),
            (Outcome::DiskUnchecked, _) => say_stopped("could not be checked for a node"),
            (Outcome::Installed, Some(id)) => self.note_installed(machine, id)?,
            (Outcome::HoldsNode, Some(id)) => self.note_kept(machine, Holding::Node(id))?,
            (Outcome::HoldsUnknown, Some(id)) => self.note_kept(machine, Holding::Unknown(id))?,
            (_, None) => return Ok(None),
        }
        self.trees.end(mac_of(machine));
        Ok(Some(Vec::new()))
    }

    fn note_installed(&self, machine: &Machine, id: InstallationId) -> Result<()> {
        let left = self.store.change(|state| {
            state.set_holding(machine, Holding::Node(id));
            self.trees
                .newest()
                .machines()
                .filter(|machine| !state.is_installed(machine))
                .count()
        })?;
        say_line!("{}: installed; {left} to go", machine.name);
        Ok(())
    }

    fn note_kept(&self, machine: &Machine, holding: Holding) -> Result<()> {
        let state = self.store.change(|state| {
            state.set_holding(machine, holding);
            state.clone()
        })?;
        standing::say_kept(machine, &state);
        Ok(())
    }
}

fn mac_of(machine: &Machine) -> &Mac {
    machine
        .mac
        .as_ref()
        .expect("a tree has no machine without one")
}

/// It depends on the MAC address, as a name can pass to another machine while the first installs.
fn folder(tree: &BootTree, machine: &Machine, state: &state::State) -> Result<String> {
    let purpose = format!(
        "installation {} {}",
        state.installation(machine),
        mac_of(machine)
    );
    tree.folder(machine, &purpose)
}

fn parse_script_name(file: &str) -> Option<(Mac, Loader)> {
    let (mac, ending) = file.rsplit_once('.')?;
    Some((mac.parse().ok()?, ending.parse().ok()?))
}

/// The deploy system's `progress=HEX` or `failed=HEX`, as text that is safe on a terminal.
fn parse_news(report: &str) -> Option<String> {
    const LONGEST: usize = 300;
    let (lead, hex) = match report.split_once('=')? {
        ("progress", hex) => ("installing", hex),
        ("failed", hex) => ("stopped", hex),
        _ => return None,
    };
    let text = hex::decode(hex).ok()?.into_iter().take(LONGEST);
    let text = text.filter(|byte| (b' '..=b'~').contains(byte));
    Some(format!(
        "{lead}; {}",
        String::from_iter(text.map(char::from))
    ))
}

/// `OUTCOME` or `OUTCOME=ID`.
fn parse_report(report: &str) -> Option<(Outcome, Option<InstallationId>)> {
    match report.split_once('=') {
        Some((outcome, id)) => Some((outcome.parse().ok()?, Some(id.parse().ok()?))),
        None => Some((report.parse().ok()?, None)),
    }
}
