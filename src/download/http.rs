//! Requests that time out and are tried again. reqwest reads the proxy variables.

use std::io::Read;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Error, Result, anyhow};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};

/// Of an answer that is held in memory: checksum files, manifests and tokens are far smaller.
const MAX_BYTES: u64 = 4 << 20;
const TRIES: u32 = 4;

pub struct Http {
    client: Client,
    first_pause: Duration,
}

/// Why one try failed.
pub enum Failure {
    /// Another try may succeed.
    Transient(Error),
    /// The same, and this try got further than any before it.
    AfterProgress(Error),
    Permanent(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Permanent(error.into())
    }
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
        Self::with_times(Duration::from_secs(30), Duration::from_millis(500))
    }

    /// `silence` bounds each wait for the server, not the whole transfer.
    pub fn with_times(silence: Duration, first_pause: Duration) -> Result<Self> {
        let builder = Client::builder()
            .user_agent(concat!("cozybake/", env!("CARGO_PKG_VERSION")))
            .timeout(silence);
        Ok(Self {
            client: builder.build().context("setting up HTTPS")?,
            first_pause,
        })
    }

    pub fn get(&self, url: &str) -> RequestBuilder {
        self.client.get(url)
    }

    pub fn with_retries<T>(&self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
        let mut failures = 0;
        loop {
            match attempt() {
                Ok(done) => return Ok(done),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::AfterProgress(_)) => failures = 0,
                Err(Failure::Transient(error)) if failures + 1 == TRIES => {
                    return Err(error.context(format!("giving up after {TRIES} tries")));
                }
                Err(Failure::Transient(_)) => {
                    thread::sleep(self.first_pause * (1 << failures));
                    failures += 1;
                }
            }
        }
    }

    pub fn text(&self, url: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.small(url, || self.get(url))?).into_owned())
    }

    pub fn small(&self, url: &str, request: impl Fn() -> RequestBuilder) -> Result<Vec<u8>> {
        self.with_retries(|| small_body(url, send(request())?))
    }
}

/// Any answer but one that says to come back later.
pub fn send(request: RequestBuilder) -> Result<Response, Failure> {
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

pub fn refusal(status: StatusCode) -> Error {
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
