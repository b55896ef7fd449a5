//! The library's errors, as messages and as reasons to try again. Its own messages hold URLs, and
//! that of a redirect can hold a signature.

use std::fmt;

use anyhow::anyhow;
use oci_client::errors::{OciDistributionError as Fault, OciEnvelope, OciErrorCode};

use crate::download::http::Absent;
use crate::download::retries::Failure;

/// The registry wants a login, or another one. Many say so of a repository that is not there.
#[derive(Debug)]
pub struct Denied(String);

/// The registry understood the request, and will not do it.
#[derive(Debug)]
pub struct Rejected(String);

impl fmt::Display for Denied {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Denied {}
impl std::error::Error for Rejected {}

/// Where an answer has a list of errors, the library keeps only that.
pub(super) fn status(fault: &Fault) -> Option<u16> {
    match fault {
        Fault::ServerError { code, .. } => Some(*code),
        Fault::RequestError(error) => Some(error.status()?.as_u16()),
        Fault::UnauthorizedError { .. } => Some(401),
        Fault::AuthenticationFailure(body) => {
            let words = body.to_lowercase().replace([' ', '_'], "");
            Some(if words.contains("toomanyrequests") {
                429
            } else {
                401
            })
        }
        Fault::RegistryError { envelope, .. } => {
            Some(match envelope.errors.first().map(|error| &error.code) {
                Some(OciErrorCode::Toomanyrequests) => 429,
                Some(OciErrorCode::Unauthorized) => 401,
                Some(OciErrorCode::Denied) => 403,
                Some(
                    OciErrorCode::BlobUnknown
                    | OciErrorCode::ManifestUnknown
                    | OciErrorCode::NameUnknown
                    | OciErrorCode::NotFound,
                ) => 404,
                _ => 400,
            })
        }
        _ => None,
    }
}

/// The registry's own words, if it gave any.
fn reason(fault: &Fault) -> Option<String> {
    let first = |envelope: &OciEnvelope| {
        let words = envelope.errors.first()?.message.chars();
        Some(words.filter(|c| !c.is_control()).take(200).collect())
    };
    match fault {
        Fault::RegistryError { envelope, .. } => first(envelope),
        Fault::ServerError { message, .. } => first(&serde_json::from_str(message).ok()?),
        _ => None,
    }
}

pub(super) fn explain(fault: Fault, host: &str) -> Failure {
    let Some(status) = status(&fault) else {
        return without_answer(fault, host);
    };
    let mut message = format!("{host} answered {status}");
    if let Some(reason) = reason(&fault) {
        message += &format!(" ({reason})");
    }
    match status {
        429 => Failure::Throttled(anyhow!(message)),
        408 | 500.. => Failure::Transient(anyhow!(message)),
        401 | 403 => Denied(message).into(),
        404 => Absent(message).into(),
        _ => Rejected(message).into(),
    }
}

fn without_answer(fault: Fault, host: &str) -> Failure {
    let error = match fault {
        Fault::RequestError(error) => anyhow!(error),
        Fault::IoError(error) => anyhow!(error),
        other => return anyhow!("{host}: {other}").into(),
    };
    let cause = error.root_cause().to_string();
    if cause.contains("UnknownIssuer") {
        anyhow!("the certificate of {host} is from an unknown CA; name that with `--ca-file`")
            .into()
    } else if cause.contains("invalid peer certificate") {
        anyhow!("{host}: {cause}").into()
    } else if cause.contains("InvalidContentType") {
        anyhow!("{host} does not speak TLS; for plain HTTP, write http://{host}").into()
    } else {
        Failure::Transient(anyhow!("{host}: {cause}"))
    }
}
