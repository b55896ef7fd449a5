//! The few calls that the stand-ins make to the API server.

use std::env;

use anyhow::{Result, bail};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Certificate, Identity, StatusCode};
use serde_json::Value;

use crate::pki::Leaf;
use crate::system;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

#[derive(Clone)]
pub struct Api {
    client: Client,
    url: String,
}

impl Api {
    pub fn new(port: u16, ca: &str, caller: &Leaf) -> Result<Self> {
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only(Certificate::from_pem_bundle(ca.as_bytes())?)
            .identity(Identity::from_pem(
                format!("{}{}", caller.key, caller.certificate).as_bytes(),
            )?)
            .build()?;
        Ok(Self {
            client,
            url: format!("https://127.0.0.1:{port}"),
        })
    }

    /// As the pod's service account, at the address in the pod's environment.
    pub fn in_pod() -> Result<Self> {
        let read = |name| system::read(&format!("{SERVICE_ACCOUNT}/{name}"));
        let client = Client::builder()
            .tls_certs_only(Certificate::from_pem_bundle(read("ca.crt")?.as_bytes())?)
            .default_headers(HeaderMap::from_iter([(
                AUTHORIZATION,
                format!("Bearer {}", read("token")?).parse()?,
            )]))
            .build()?;
        let url = format!(
            "https://{}:{}",
            env::var("KUBERNETES_SERVICE_HOST")?,
            env::var("KUBERNETES_SERVICE_PORT")?
        );
        Ok(Self { client, url })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn check(&self) -> Result<()> {
        self.client
            .get(format!("{}/readyz", self.url))
            .send()?
            .error_for_status()?;
        Ok(())
    }

    pub fn get(&self, path: &str) -> Result<Option<Value>> {
        send(self.client.get(format!("{}{path}", self.url)))
    }

    /// The items of a collection; none if its kind is not known yet.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(self
            .get(path)?
            .map_or_else(Vec::new, |list| items(&list["items"]).to_vec()))
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        send(self.client.delete(format!("{}{path}", self.url))).map(drop)
    }

    /// Makes an object, or sets the fields that `object` names.
    pub fn apply(&self, path: &str, mut object: Value) -> Result<()> {
        object["metadata"]["name"] = path.rsplit('/').next().into();
        self.patch(
            &format!("{path}?fieldManager=standin&force=true"),
            "apply-patch+yaml",
            object,
        )
    }

    pub fn merge(&self, path: &str, patch: Value) -> Result<()> {
        self.patch(path, "merge-patch+json", patch)
    }

    fn patch(&self, path: &str, kind: &str, body: Value) -> Result<()> {
        let request = self.client.patch(format!("{}{path}", self.url));
        match send(
            request
                .header("Content-Type", format!("application/{kind}"))
                .body(body.to_string()),
        )? {
            Some(_) => Ok(()),
            None => bail!("{path}: not found"),
        }
    }
}

fn send(request: RequestBuilder) -> Result<Option<Value>> {
    let response = request.send()?;
    match response.status() {
        StatusCode::NOT_FOUND => Ok(None),
        status if status.is_success() => Ok(Some(response.json()?)),
        status => bail!("{status}: {}", response.text()?),
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn address(node: &Value) -> Option<&str> {
    node["status"]["addresses"][0]["address"].as_str()
}

pub fn holds(object: &Value, condition: &str) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|found| found["type"] == condition && found["status"] == "True")
}

pub fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    serde_json::json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": system::now()})
}
