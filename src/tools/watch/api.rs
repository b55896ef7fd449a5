//! The Kubernetes API, through whichever address answers.

use std::net::{Ipv4Addr, ToSocketAddrs};
use std::num::NonZeroU16;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Certificate, Identity, Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::findings::{Refusal, bad_input};
use crate::base::values::Endpoint;
use crate::cluster::Cluster;
use crate::config::pki::User;
use crate::engine;

/// An address that the cluster file does not know is not in the API's certificate. This name always
/// is.
pub const CERTIFIED_NAME: &str = "kubernetes";
const PAGE_SIZE: &str = "250";
const SHORTEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub struct Api {
    servers: Vec<Server>,
    current: Option<Server>,
}

#[derive(Clone)]
pub struct Server {
    /// As the user knows it.
    pub url: String,
    base: String,
    client: Client,
    deadline: Instant,
}

/// Unlike an address in the cluster file, `--server` may be the near end of a tunnel.
pub fn parse_server(text: &str) -> Result<Endpoint, Refusal> {
    let bare = text.trim_start_matches("https://").trim_end_matches('/');
    let (host, port) = bare.split_once(':').unwrap_or((bare, "1"));
    let is_local = host == "localhost" || host.parse::<Ipv4Addr>().is_ok_and(|ip| ip.is_loopback());
    if is_local && port.parse::<NonZeroU16>().is_ok() {
        Ok(Endpoint(bare.into()))
    } else {
        text.parse()
    }
}

/// The shared address, then each server's public and private one.
pub fn urls(cluster: &Cluster, given: Option<&Endpoint>) -> Result<Vec<String>> {
    let port = cluster.config.api.port();
    let own = cluster
        .servers()
        .flat_map(|server| [server.public_ip, server.ip])
        .flatten();
    let urls: Vec<_> = match given {
        Some(server) => vec![server.url(port)],
        None => cluster
            .shared_api_url()
            .into_iter()
            .chain(own.map(|ip| format!("https://{ip}:{port}")))
            .collect(),
    };
    if urls.is_empty() {
        return Err(bad_input(
            "the cluster file gives no address for the server",
            "add `--server HOST`",
        ));
    }
    Ok(urls)
}

impl Api {
    pub fn new(cluster: &Cluster, given: Option<&Endpoint>, deadline: Instant) -> Result<Self> {
        let (authority, cert, key) = engine::access(cluster, &User::ADMIN)?;
        let server = |url: String| {
            let mut base = url::Url::parse(&url)?;
            let mut client = Client::builder()
                .tls_certs_only([Certificate::from_pem(authority.as_bytes())?])
                .identity(Identity::from_pem(format!("{cert}{key}").as_bytes())?)
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(SHORTEST_WAIT);
            if let Some(given) = given {
                let addresses = (given.host(), 0)
                    .to_socket_addrs()
                    .with_context(|| format!("looking up {given}"))?;
                client = client
                    .no_proxy()
                    .resolve_to_addrs(CERTIFIED_NAME, &addresses.collect::<Vec<_>>());
                base.set_host(Some(CERTIFIED_NAME))?;
            }
            Ok(Server {
                url,
                base: base.origin().ascii_serialization(),
                client: client.build()?,
                deadline,
            })
        };
        Ok(Self {
            servers: urls(cluster, given)?
                .into_iter()
                .map(server)
                .collect::<Result<_>>()?,
            current: None,
        })
    }

    /// Asks every address at once: from outside, the private ones only time out.
    pub fn connect(&mut self) -> Result<Server> {
        if let Some(server) = &self.current {
            return Ok(server.clone());
        }
        let (sender, answers) = mpsc::channel();
        for (index, server) in self.servers.iter().cloned().enumerate() {
            let sender = sender.clone();
            thread::spawn(move || sender.send((index, server.probe())));
        }
        drop(sender);
        let mut faults = vec![String::new(); self.servers.len()];
        for (index, answer) in answers {
            match answer {
                Ok(_) => return Ok(self.current.insert(self.servers[index].clone()).clone()),
                Err(error) => faults[index] = error.to_string(),
            }
        }
        bail!(faults.join("\n"))
    }

    /// The first is the shared address, if there is one.
    pub fn first_answers(&self) -> bool {
        self.servers[0].probe().is_ok()
    }

    pub fn disconnect(&mut self) {
        self.current = None;
    }
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    metadata: PageMetadata,
}

#[derive(Deserialize)]
struct PageMetadata {
    #[serde(default, rename = "continue")]
    next: String,
}

impl Server {
    fn probe(&self) -> Result<()> {
        let page = self.list_page::<serde::de::IgnoredAny>("/api/v1/nodes", "1", "");
        page.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let patience = self
            .deadline
            .saturating_duration_since(Instant::now())
            .clamp(SHORTEST_WAIT, LONGEST_WAIT);
        self.client
            .request(method, format!("{}{path}", self.base))
            .timeout(patience)
    }

    /// `format` is the body's media type. Any answer is returned, as a refusal explains itself.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        format: &str,
        body: &Value,
    ) -> Result<(StatusCode, Value)> {
        let request = self.request(method, path).header(CONTENT_TYPE, format);
        let answer = request.body(body.to_string()).send().and_then(|response| {
            let status = response.status();
            let body = serde_json::from_slice(&response.bytes()?);
            Ok((status, body.unwrap_or_default()))
        });
        answer.map_err(|error| anyhow!("{}: {}", self.url, cause(error)))
    }

    /// Nothing, if there is no such object or kind yet.
    pub fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Option<T>> {
        let request = self.request(Method::GET, path).query(query);
        let answer = request.send().and_then(|response| match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            _ => response.error_for_status()?.json().map(Some),
        });
        answer.map_err(|error| anyhow!("{}: {}", self.url, cause(error)))
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut items, mut next) = (Vec::new(), String::new());
        while let Some(page) = self.list_page(path, PAGE_SIZE, &next)? {
            items.extend(page.items);
            next = page.metadata.next;
            if next.is_empty() {
                break;
            }
        }
        Ok(items)
    }

    fn list_page<T: DeserializeOwned>(
        &self,
        path: &str,
        size: &str,
        from: &str,
    ) -> Result<Option<Page<T>>> {
        self.get(path, &[("limit", size), ("continue", from)])
    }
}

fn cause(error: reqwest::Error) -> String {
    match error.status() {
        Some(StatusCode::UNAUTHORIZED) => {
            "our credentials are refused; was it built from other secrets?".into()
        }
        Some(status) => status.to_string(),
        None if error.is_timeout() => "no answer".into(),
        None => match anyhow::Error::new(error).root_cause().to_string() {
            cause if cause.contains("UnknownIssuer") || cause.contains("BadSignature") => {
                "its certificate is from another CA; was it built from other secrets?".into()
            }
            cause => cause,
        },
    }
}
