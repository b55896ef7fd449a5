//! The cluster's certificate authorities, and the admin certificate that is signed without the
//! cluster.

use anyhow::{Context, Result};
use pkcs8::PrivateKeyInfoRef;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyIdMethod, KeyPair, KeyUsagePurpose,
};
use sec1::EcPrivateKey;
use sec1::der::{Decode, Encode};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use crate::base::findings::Refusal;

const YEAR: Duration = Duration::days(365);

checked!(
    /// PEM text. Its lines are made uniform, because the join token holds a hash of them.
    Pem(String) = parse_pem
);

fn parse_pem(text: &str) -> Result<String, Refusal> {
    if text.starts_with("-----BEGIN ") && text.ends_with("-----") {
        Ok(text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .flat_map(|line| [line, "\n"])
            .collect())
    } else {
        Err(Refusal::new(
            "this is not PEM text",
            "give the whole block, from -----BEGIN to the last dashes",
        ))
    }
}

#[derive(Deserialize, Serialize)]
pub struct Authority {
    pub cert: Pem,
    pub key: Pem,
}

/// Valid from a year ago, for machines whose clock is behind.
fn params(common_name: &str, years: u32) -> CertificateParams {
    let now = OffsetDateTime::now_utc();
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    (params.not_before, params.not_after) = (now - YEAR, now + YEAR * years);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params
}

/// SEC1, the form that k3s writes, without the optional public half: 90 bytes less of user-data for
/// each key.
fn shortest_pem(key: &KeyPair) -> Result<String> {
    let pkcs8 = PrivateKeyInfoRef::from_der(key.serialized_der())?;
    let curve = pkcs8.algorithm.parameters_oid()?;
    let whole = EcPrivateKey::from_der(pkcs8.private_key.as_bytes())?;
    let short = EcPrivateKey {
        parameters: Some(curve.into()),
        public_key: None,
        ..whole
    };
    Ok(pem::encode(&pem::Pem::new(
        "EC PRIVATE KEY",
        short.to_der()?,
    )))
}

impl Authority {
    pub fn new(common_name: &str) -> Result<Self> {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let mut params = params(common_name, 10);
        // A short serial and key id keep 50 random bytes out of the first server's user-data.
        params.serial_number = Some(1.into());
        params.key_identifier_method =
            KeyIdMethod::PreSpecified(key.public_key_raw()[1..9].to_vec());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages.push(KeyUsagePurpose::KeyCertSign);
        Ok(Self {
            cert: params.self_signed(&key)?.pem().parse()?,
            key: shortest_pem(&key)?.parse()?,
        })
    }

    /// One certificate, and the key that belongs to it.
    pub fn is_whole(&self) -> bool {
        match (
            pem::parse_many(&*self.cert).as_deref(),
            KeyPair::from_pem(&self.key),
        ) {
            (Ok([cert]), Ok(key)) => cert
                .contents()
                .windows(key.public_key_raw().len())
                .any(|part| part == key.public_key_raw()),
            _ => false,
        }
    }

    /// A certificate and a key, in PEM, for the identity that k3s gives its own admin. Valid for a
    /// year.
    pub fn issue_admin(&self) -> Result<(String, String)> {
        let issuer = Issuer::from_ca_cert_pem(&self.cert, KeyPair::from_pem(&self.key)?)
            .context("reading the client CA")?;
        let key = KeyPair::generate()?;
        let mut params = params("system:admin", 1);
        params
            .distinguished_name
            .push(DnType::OrganizationName, "system:masters");
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.use_authority_key_identifier_extension = true;
        Ok((params.signed_by(&key, &issuer)?.pem(), key.serialize_pem()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_key_is_sec1_with_its_curve_and_without_its_public_half() {
        let authority = Authority::new("test").unwrap();
        assert!(authority.is_whole());
        let key = pem::parse(&*authority.key).unwrap();
        assert_eq!(key.tag(), "EC PRIVATE KEY");
        let der = hex::encode(key.contents());
        let (before, secret, curve) = (&der[..14], &der[14..78], &der[78..]);
        assert_eq!(
            (before, curve),
            ("30310201010420", "a00a06082a8648ce3d030107")
        );
        assert_ne!(secret, "0".repeat(64));
    }
}
