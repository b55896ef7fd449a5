//! One OCI registry, for callers that block. oci-client speaks the protocol; the time limits and
//! the retries are ours.

mod access;
mod bodies;
mod faults;

use std::fs::File;
use std::io::{Read, Take};
use std::sync::{LazyLock, Once};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use oci_client::client::{BlobResponse, ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError;
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation, manifest};
use tokio::runtime::Runtime;

use super::http::{SILENCE, USER_AGENT};
use super::partial::Rest;
use super::retries::{Failure, Retries};
use crate::base::values::Sha256;

pub use access::{Authorities, Location, Login};
pub use faults::{Denied, Rejected};

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
];
/// A registry that is taking other layers can be slow to answer.
const SILENCE_WHILE_PUSHING: Duration = Duration::from_secs(120);

/// Its threads only move bytes between sockets and the callers, which hash and write.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).enable_all().build();
    runtime.expect("threads can be started")
});

type Answer<T> = Result<T, OciDistributionError>;

pub struct Registry {
    location: Location,
    client: Client,
    login: RegistryAuth,
    said_to_wait: Once,
}

impl Registry {
    pub fn new(location: Location, login: Option<Login>, trusted: &Authorities) -> Result<Self> {
        if login.is_some() && !location.is_plain_http {
            access::refuse_open_token_service(&location, trusted)?;
        }
        let config = ClientConfig {
            protocol: if location.is_plain_http {
                ClientProtocol::Http
            } else {
                ClientProtocol::Https
            },
            extra_root_certificates: trusted.for_client(),
            use_monolithic_push: true,
            connect_timeout: Some(SILENCE),
            user_agent: USER_AGENT,
            ..ClientConfig::default()
        };
        Ok(Self {
            location,
            client: Client::try_from(config).context("setting up HTTPS")?,
            login: login.map_or(RegistryAuth::Anonymous, |login| {
                RegistryAuth::Basic(login.username, login.password)
            }),
            said_to_wait: Once::new(),
        })
    }

    /// What a tag stands for. Docker Hub does not count this as a pull.
    pub fn digest(&self, repository: &str, tag: &str) -> Result<Sha256> {
        let at = self.reference(repository, tag);
        let digest = self.ask(&at, RegistryOperation::Pull, async || {
            self.client.fetch_manifest_digest(&at, &self.login).await
        })?;
        let digest = digest.parse().ok();
        digest.context("the registry gave no SHA-256 digest")
    }

    /// `version` is a tag or `sha256:DIGEST`, which the bytes are held against.
    pub fn manifest(&self, repository: &str, version: &str) -> Result<Vec<u8>> {
        let at = self.reference(repository, version);
        let (bytes, _) = self.ask(&at, RegistryOperation::Pull, async || {
            let client = &self.client;
            client
                .pull_manifest_raw(&at, &self.login, &MANIFEST_TYPES)
                .await
        })?;
        if let Some(expected) = version.strip_prefix("sha256:")
            && *Sha256::of(&bytes) != expected
        {
            return Err(anyhow!("wrong checksum: the manifest is not {version}"));
        }
        Ok(bytes.into())
    }

    /// One try at a blob, from a byte on.
    pub fn rest(
        &self,
        repository: &str,
        digest: &Sha256,
        size: Option<u64>,
        from: u64,
    ) -> Result<Rest, Failure> {
        if size.is_some_and(|size| from >= size) {
            return Ok(Rest::nothing_after(from));
        }
        let (at, digest) = (self.reference(repository, ""), format!("sha256:{digest}"));
        // Also from byte 0, as the library would hash a whole blob a second time.
        let answer = self.ask_once(&at, RegistryOperation::Pull, SILENCE, async || {
            match self
                .client
                .pull_blob_stream_partial(&at, &*digest, from, None)
                .await
            {
                Err(error) if faults::status(&error) == Some(416) => Ok(None),
                other => other.map(Some),
            }
        })?;
        let (start, body) = match answer {
            Some(BlobResponse::Partial(body)) => (from, body),
            Some(BlobResponse::Full(body)) => (0, body),
            None => return Ok(Rest::nothing_after(from)),
        };
        // One byte too many is enough to show that it is the wrong file.
        let most = size.map_or(u64::MAX, |size| (size - start).saturating_add(1));
        Ok(Rest {
            start,
            length: body.content_length,
            bytes: Box::new(bodies::Download::new(body).take(most)),
        })
    }

    pub fn has_blob(&self, repository: &str, digest: &Sha256) -> Result<bool> {
        let (at, digest) = (self.reference(repository, ""), format!("sha256:{digest}"));
        // Only those who push ask this, and a repository that is not there yet may be closed to
        // those who pull.
        self.ask(&at, RegistryOperation::Push, async || {
            self.client.blob_exists(&at, &digest).await
        })
        .or_else(|error| {
            if error.is::<Denied>() {
                Ok(false)
            } else {
                Err(error)
            }
        })
    }

    /// Whether the registry took the blob from its other repository. It is free not to.
    pub fn mount(&self, repository: &str, digest: &Sha256, from: &str) -> Result<bool> {
        let (at, from) = (self.reference(repository, ""), self.reference(from, ""));
        let digest = format!("sha256:{digest}");
        self.ask(&at, RegistryOperation::Push, async || {
            match self.client.mount_blob(&at, &from, &digest).await {
                Err(error) if faults::status(&error) == Some(429) => Err(error),
                outcome => Ok(outcome.is_ok()),
            }
        })
    }

    /// `show` gets the bytes that have been sent.
    pub fn upload(
        &self,
        repository: &str,
        digest: &Sha256,
        open: impl Fn() -> Result<Take<File>>,
        mut show: impl FnMut(u64),
    ) -> Result<()> {
        let (at, digest) = (self.reference(repository, ""), format!("sha256:{digest}"));
        Retries::default().run(|| {
            self.ask_once(&at, RegistryOperation::Push, Duration::MAX, async || {
                let file = open().map_err(std::io::Error::other)?;
                let size = file.limit();
                let (body, upload) = bodies::Upload::new(file);
                let request = self.client.push_blob_stream(&at, body, &digest, Some(size));
                upload.watch(request, &mut show).await.map(drop)
            })
        })
    }

    /// `version` is a tag or `sha256:DIGEST`.
    pub fn put_manifest(
        &self,
        repository: &str,
        version: &str,
        media_type: &str,
        bytes: &[u8],
    ) -> Result<()> {
        let at = self.reference(repository, version);
        let media_type: reqwest::header::HeaderValue = media_type.parse()?;
        self.ask(&at, RegistryOperation::Push, async || {
            let (bytes, media_type) = (bytes.to_vec(), media_type.clone());
            self.client
                .push_manifest_raw(&at, bytes, media_type)
                .await
                .map(drop)
        })
    }

    /// A digest goes where a tag would. The URL is the same, and with a digest of its own the
    /// library panics at a registry that answers without a `Location`.
    fn reference(&self, repository: &str, version: &str) -> Reference {
        let path = self.location.path_of(repository);
        Reference::with_tag(self.location.api_host().into(), path, version.into())
    }

    fn ask<T>(
        &self,
        at: &Reference,
        operation: RegistryOperation,
        request: impl AsyncFn() -> Answer<T>,
    ) -> Result<T> {
        let patience = match operation {
            RegistryOperation::Pull => SILENCE,
            RegistryOperation::Push => SILENCE_WHILE_PUSHING,
        };
        Retries::default().run(|| self.ask_once(at, operation, patience, &request))
    }

    fn ask_once<T>(
        &self,
        at: &Reference,
        operation: RegistryOperation,
        patience: Duration,
        mut request: impl AsyncFnMut() -> Answer<T>,
    ) -> Result<T, Failure> {
        let answer = RUNTIME.block_on(async {
            if self.login != RegistryAuth::Anonymous {
                self.client
                    .store_auth_if_needed(at.resolve_registry(), &self.login)
                    .await;
            }
            match within(patience, request()).await {
                // The token may have run out. The library also hides why it got none.
                Err(error) if faults::status(&error) == Some(401) => {
                    within(SILENCE, self.client.auth(at, &self.login, operation)).await?;
                    within(patience, request()).await
                }
                answer => answer,
            }
        });
        let failure = match answer {
            Ok(done) => return Ok(done),
            Err(error) => faults::explain(error, &self.location.host),
        };
        if let Failure::Throttled(_) = failure {
            let host = &self.location.host;
            self.said_to_wait.call_once(|| {
                say_line!("{host} wants fewer requests (429); waiting for up to 15 minutes");
            });
        }
        Err(failure)
    }
}

async fn within<T>(patience: Duration, request: impl Future<Output = Answer<T>>) -> Answer<T> {
    let answer = tokio::time::timeout(patience, request).await;
    answer.unwrap_or_else(|_| Err(bodies::timed_out().into()))
}
