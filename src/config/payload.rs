//! The section `payload`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::is_word;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Payload {
    /// Where you upload the folder `payload` that `render --all` writes.
    pub url: Option<PayloadUrl>,
    /// Whether the Terraform module keeps the payloads in a bucket of its own, on AWS and OCI.
    /// Default: yes in a new folder, and as before in any other.
    pub bucket: Option<bool>,
}

checked!(
    /// A folder on a web server or, on AWS, `s3://BUCKET/FOLDER`.
    PayloadUrl(String) = parse_payload_url
);

fn parse_payload_url(text: &str) -> Result<String, Refusal> {
    let refusal = |message| Refusal::new(message, "write it like https://files.example.com/boot");
    let url = url::Url::parse(text)
        .ok()
        .filter(|url| url.has_host() && ["http", "https", "s3"].contains(&url.scheme()));
    let url = url.ok_or_else(|| refusal("this is not an HTTP or S3 URL"))?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().or(url.fragment()).is_some()
    {
        return Err(refusal(
            "the URL of a folder of payloads can have no login, `?` or `#`",
        ));
    }
    let folder = url.as_str().trim_end_matches('/');
    if let Some(object) = folder.strip_prefix("s3://") {
        // A dot would put the bucket's host name outside S3's certificate.
        let is_plain_bucket = url
            .host_str()
            .is_some_and(|name| is_word(name, 63, "-") && name == name.to_lowercase());
        if !is_plain_bucket || !is_word(object, 900, "-_./") {
            let hint = "use lower-case letters, digits and `-` in the bucket's name, and letters, digits and `-_.` in the folder's";
            return Err(Refusal::new(
                "nodes cannot read from an S3 folder of this name",
                hint,
            ));
        }
    }
    Ok(folder.into())
}

impl PayloadUrl {
    pub fn is_s3(&self) -> bool {
        self.starts_with("s3://")
    }
}
