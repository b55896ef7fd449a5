//! The tree over HTTP, which sends installed machines to their disks. No path in a request is ever
//! joined to one on disk.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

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
    pub fn serve(self, tree: BootTree, store: Store) -> Result<()> {
        let (state, Self(listener, runtime)) = (store.read()?, self);
        tree.say_obstacles();
        tree.machines()
            .for_each(|machine| standing::say(machine, &state));
        let files = tree.files().collect();
        let server = Arc::new(Server { tree, store, files });
        let router = Router::new()
            .route(
                "/boot.ipxe",
                get(|State(server)| decide(server, Server::first_script)),
            )
            .route("/machine/{file}", get(script))
            .route("/node/{name}/{token}/{file}", get(answer).post(report))
            .fallback_service(get(file).with_state(server.clone()))
            .layer(middleware::from_fn(refuse_bodies))
            .with_state(server.clone());
        runtime.block_on(async {
            let (mut interrupt, mut terminate) = (
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            );
            tokio::spawn(connection::accept(listener, router, connection::TIMEOUTS));
            say_line!("serving {}/boot.ipxe", server.tree.url);
            // Ending in order removes temporary files.
            std::future::poll_fn(|context| match interrupt.poll_recv(context) {
                std::task::Poll::Pending => terminate.poll_recv(context),
                ready => ready,
            })
            .await;
            Ok(())
        })
    }
}

struct Server {
    tree: BootTree,
    store: Store,
    files: HashMap<String, PathBuf>,
}

type Shared = State<Arc<Server>>;
type Peer = Extension<SocketAddr>;
/// Nothing stands for "not found".
type Decision = Result<Option<Vec<u8>>>;

async fn refuse_bodies(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        next.run(request).await
    } else {
        StatusCode::PAYLOAD_TOO_LARGE.into_response()
    }
}

async fn file(State(server): Shared, request: Request) -> Response {
    let name = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let Some(path) = name
        .strip_prefix('/')
        .and_then(|name| server.files.get(name))
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match ServeFile::new(path).try_call(request).await {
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
async fn decide(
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
        Ok(Some(self.tree.common_script("boot.ipxe")?.into()))
    }

    fn folder(&self, machine: &Machine, state: &state::State) -> Result<String> {
        self.tree.folder(
            machine,
            &format!("installation {}", state.installation(machine)),
        )
    }

    /// Compares digests, so that the time it takes says nothing of the token.
    fn is_token(&self, token: &str, machine: &Machine, state: &state::State) -> Result<bool> {
        Ok(Sha256::of(self.folder(machine, state)?)
            == Sha256::of(format!("node/{}/{token}", machine.name)))
    }

    fn named(&self, name: &str) -> Option<&Machine> {
        self.tree
            .by_name
            .get(name)
            .map(|&index| &self.tree.project.machines[index])
    }

    fn script(&self, file: &str, peer: IpAddr) -> Decision {
        let Some((mac, loader)) = parse_script_name(file) else {
            return Ok(None);
        };
        let machines = &self.tree.project.machines;
        let Some(machine) = self.tree.by_mac.get(&mac).map(|&index| &machines[index]) else {
            let listed = machines
                .iter()
                .find(|machine| machine.mac.as_ref() == Some(&mac));
            match listed.and_then(|machine| Some((&machine.name, obstacle(machine)?))) {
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
        Ok(Some(
            self.tree
                .install_script(loader, machine, &self.folder(machine, &state)?)?
                .into(),
        ))
    }

    fn answer(&self, name: &str, token: &str, file: &str, peer: IpAddr) -> Decision {
        let (Some(machine), state) = (self.named(name), self.store.read()?) else {
            return Ok(None);
        };
        if !self.is_token(token, machine, &state)? || state.is_installed(machine) {
            return Ok(None);
        }
        let folder = self.folder(machine, &state)?;
        let found = self
            .tree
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
        let Some(machine) = self.named(name) else {
            return Ok(None);
        };
        if !self.is_token(token, machine, &self.store.read()?)? {
            return Ok(None);
        }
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
        Ok(Some(Vec::new()))
    }

    fn note_installed(&self, machine: &Machine, id: InstallationId) -> Result<()> {
        let left = self.store.change(|state| {
            state.set_holding(machine, Holding::Node(id));
            self.tree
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
