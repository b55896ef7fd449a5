//! Requests that time out and are tried again. reqwest reads the proxy variables.

use std::fmt;
use std::io::{BufReader, Read};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::RANGE;

use super::partial::Rest;
use super::retries::{Failure, Retries};

/// Of an answer that is held in memory: checksum files are far smaller.
const MAX_BYTES: u64 = 4 << 20;
pub(super) const USER_AGENT: &str = concat!("cozybake/", env!("CARGO_PKG_VERSION"));
/// How long a server may say nothing.
pub(super) const SILENCE: Duration = Duration::from_secs(30);

pub struct Http {
    client: Client,
    pub(super) retries: Retries,
}

/// The server answers, and has no such thing.
#[derive(Debug)]
pub struct Absent(pub String);

impl fmt::Display for Absent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Absent {}

impl Http {
    pub fn new() -> Result<Self> {
        Self::with_times(SILENCE, Retries::default().first_pause)
    }

    /// `silence` bounds each wait for the server, not the whole transfer.
    pub fn with_times(silence: Duration, first_pause: Duration) -> Result<Self> {
        let builder = Client::builder().user_agent(USER_AGENT).timeout(silence);
        Ok(Self {
            client: builder.build().context("setting up HTTPS")?,
            retries: Retries { first_pause },
        })
    }

    pub fn text(&self, url: &str) -> Result<String> {
        let attempt = || small_body(url, send(self.client.get(url))?);
        Ok(String::from_utf8_lossy(&self.retries.run(attempt)?).into_owned())
    }

    pub(super) fn rest(&self, url: &str, from: u64) -> Result<Rest, Failure> {
        let mut request = self.client.get(url);
        if from > 0 {
            request = request.header(RANGE, format!("bytes={from}-"));
        }
        let response = send(request)?;
        let start = match response.status() {
            StatusCode::PARTIAL_CONTENT => from,
            StatusCode::OK => 0,
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(Rest::nothing_after(from)),
            status => return Err(refusal(status).into()),
        };
        Ok(Rest {
            start,
            length: response.content_length(),
            bytes: Box::new(BufReader::with_capacity(1 << 18, response)),
        })
    }
}

/// Any answer but one that says to come back later.
fn send(request: RequestBuilder) -> Result<Response, Failure> {
    // The URL of a redirect can hold a signature.
    let response = request
        .send()
        .map_err(|error| Failure::Transient(error.without_url().into()))?;
    match response.status() {
        status if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
            Err(Failure::Transient(refusal(status)))
        }
        _ => Ok(response),
    }
}

fn refusal(status: StatusCode) -> Error {
    let message = format!("the server answered {status}");
    if status == StatusCode::NOT_FOUND {
        Absent(message).into()
    } else {
        Error::msg(message)
    }
}

/// The body of an answer that no digest vouches for, and which therefore must not lose its TLS on
/// the way.
fn small_body(url: &str, response: Response) -> Result<Vec<u8>, Failure> {
    if !response.status().is_success() {
        return Err(refusal(response.status()).into());
    }
    if url.starts_with("https:") && response.url().scheme() != "https" {
        return Err(anyhow!("the server redirected from HTTPS to plain HTTP").into());
    }
    let mut body = Vec::new();
    response
        .take(MAX_BYTES + 1)
        .read_to_end(&mut body)
        .map_err(|error| Failure::Transient(error.into()))?;
    if body.len() as u64 > MAX_BYTES {
        Err(anyhow!("the answer is over 4 MiB").into())
    } else {
        Ok(body)
    }
}
