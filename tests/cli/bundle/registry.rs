//! A stand-in for a registry that gives out tokens. Like Harbor, it takes an index only with all its
//! platforms, and a manifest only with all its blobs.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use cozybake::for_tests::Sha256;
use serde_json::{Value, json};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";

#[derive(Default)]
pub struct Content {
    /// By their paths below `/v2/`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// `NAME:PASSWORD`
    pub login: Option<String>,
    /// The tokens given so far run out at the next request for a blob. A count of requests would
    /// also end a token between its renewal and its use, as threads pull side by side.
    pub tokens_run_out: bool,
    token_age: usize,
    /// So many of the next requests for a blob get 429.
    pub refusals: usize,
    /// Each that had a good token, as `METHOD PATH`.
    pub requests: Vec<String>,
}

pub struct Registry {
    pub address: SocketAddr,
    content: Arc<Mutex<Content>>,
}

pub fn digest_of(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", Sha256::of(bytes))
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (address, content) = (
            listener.local_addr().unwrap(),
            Arc::<Mutex<Content>>::default(),
        );
        let router = axum::Router::new()
            .fallback(answer)
            .with_state(content.clone());
        thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            runtime.unwrap().block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await
            })
        });
        Self { address, content }
    }

    pub fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap()
    }

    fn add(&self, folder: String, media_type: &str, text: &str) -> Value {
        self.content()
            .files
            .insert(format!("{folder}/{}", digest_of(text)), text.into());
        json!({"mediaType": media_type, "digest": digest_of(text), "size": text.len()})
    }

    /// An index with an image for each architecture. Each has the layer `base`, and one that reads
    /// `EDITION ARCHITECTURE`. Gives its digest.
    pub fn publish(
        &self,
        repository: &str,
        tag: &str,
        edition: &str,
        architectures: &[&str],
    ) -> String {
        let blob = |text: &str| {
            self.add(
                format!("{repository}/blobs"),
                "application/octet-stream",
                text,
            )
        };
        let image = |architecture: &&str| {
            let layers = [blob("base"), blob(&format!("{edition} {architecture}"))];
            let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": blob("{}"), "layers": layers});
            let mut entry = self.add(
                format!("{repository}/manifests"),
                MANIFEST,
                &manifest.to_string(),
            );
            entry["platform"] = json!({"os": "linux", "architecture": architecture});
            entry
        };
        let images = Vec::from_iter(architectures.iter().map(image));
        let index =
            json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": images}).to_string();
        self.add(format!("{repository}/manifests"), INDEX, &index);
        self.content().files.insert(
            format!("{repository}/manifests/{tag}"),
            index.clone().into(),
        );
        digest_of(index)
    }

    /// The requests since the last call that start with this.
    pub fn take_requests(&self, start: &str) -> Vec<String> {
        let mut requests = std::mem::take(&mut self.content().requests);
        requests.retain(|request| request.starts_with(start));
        requests
    }
}

fn refusal(status: u16, code: &str) -> Response {
    let body = json!({"errors": [{"code": code, "message": code.to_lowercase()}]});
    (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response()
}

async fn answer(
    State(content): State<Arc<Mutex<Content>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let content = &mut *content.lock().unwrap();
    let header = |name| {
        headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    };
    let query: BTreeMap<_, _> =
        url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect();
    if content.tokens_run_out && uri.path().contains("/blobs/") {
        content.tokens_run_out = false;
        content.token_age += 1;
    }
    let age = content.token_age;
    if uri.path() == "/token" {
        let expected = content
            .login
            .as_ref()
            .map(|login| format!("Basic {}", BASE64_STANDARD.encode(login)));
        if expected.is_some_and(|expected| expected != header("authorization")) {
            return refusal(401, "UNAUTHORIZED");
        }
        return json!({"token": format!("{age}-{}", query["scope"])})
            .to_string()
            .into_response();
    }

    let path = uri.path().trim_start_matches("/v2/");
    let repository = path
        .split("/blobs/")
        .next()
        .unwrap()
        .split("/manifests/")
        .next()
        .unwrap();
    let rights = if method.is_safe() {
        "pull"
    } else {
        "pull,push"
    };
    if !header("authorization")
        .starts_with(&format!("Bearer {age}-repository:{repository}:{rights}"))
    {
        let challenge = format!(r#"Bearer realm="http://{}/token""#, header("host"));
        return (
            [("www-authenticate", challenge)],
            refusal(401, "UNAUTHORIZED"),
        )
            .into_response();
    }
    content.requests.push(format!("{method} {path}"));
    if path.contains("/blobs/") && content.refusals > 0 {
        content.refusals -= 1;
        return refusal(429, "TOOMANYREQUESTS");
    }
    let location = [("location", uri.path().to_owned())];
    match method {
        // It mounts nothing, as a token names one repository.
        Method::POST => (StatusCode::ACCEPTED, location).into_response(),
        Method::PUT => match store(
            &mut content.files,
            repository,
            path,
            query.get("digest").map(|it| &**it),
            &body,
        ) {
            Ok(()) => (StatusCode::CREATED, location).into_response(),
            Err(code) => refusal(400, code),
        },
        _ => match content.files.get(path) {
            Some(bytes) => {
                ([("docker-content-digest", digest_of(bytes))], bytes.clone()).into_response()
            }
            None => refusal(404, "MANIFEST_UNKNOWN"),
        },
    }
}

fn store(
    files: &mut BTreeMap<String, Vec<u8>>,
    repository: &str,
    path: &str,
    blob_digest: Option<&str>,
    body: &[u8],
) -> Result<(), &'static str> {
    if let Some(digest) = blob_digest {
        if digest != digest_of(body) {
            return Err("DIGEST_INVALID");
        }
        files.insert(format!("{repository}/blobs/{digest}"), body.into());
        return Ok(());
    }
    let manifest: Value = serde_json::from_slice(body).unwrap();
    let has = |folder: &str, part: &Value| {
        files.contains_key(&format!(
            "{repository}/{folder}/{}",
            part["digest"].as_str().unwrap()
        ))
    };
    let is_whole = match manifest["manifests"].as_array() {
        Some(entries) => entries.iter().all(|entry| has("manifests", entry)),
        None => {
            let layers = manifest["layers"].as_array().unwrap();
            layers
                .iter()
                .chain([&manifest["config"]])
                .all(|blob| has("blobs", blob))
        }
    };
    if !is_whole {
        return Err("MANIFEST_BLOB_UNKNOWN");
    }
    files.insert(
        format!("{repository}/manifests/{}", digest_of(body)),
        body.into(),
    );
    files.insert(path.into(), body.into());
    Ok(())
}
