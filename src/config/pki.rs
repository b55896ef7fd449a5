//! The cluster's certificate authorities, and the users' certificates that are signed without the
//! cluster.

use anyhow::{Context, Result};
use p256::ecdsa::signature::Signer;
use pkcs8::ObjectIdentifier;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyIdMethod, KeyPair, KeyUsagePurpose, PublicKeyData,
};
use sec1::EcPrivateKey;
use sec1::der::{Decode, Encode};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use crate::base::findings::Refusal;
use crate::base::values::Sha256;

const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const YEAR: Duration = Duration::days(365);
pub const LONGEST_LIFE: std::time::Duration = YEAR.unsigned_abs();

/// Whom a client certificate stands for, and for how long.
pub struct User<'a> {
    pub name: &'a str,
    pub group: Option<&'a str>,
    pub life: std::time::Duration,
}

impl User<'_> {
    /// The API server allows this group everything, whatever RBAC says.
    pub const ADMIN: Self = Self {
        name: "system:admin",
        group: Some("system:masters"),
        life: LONGEST_LIFE,
    };
}

checked!(
    /// PEM text. Its lines are made uniform, because the join token holds a hash of them.
    Pem(String) = parse_pem
);

fn parse_pem(text: &str) -> Result<String, Refusal> {
    if text.starts_with("-----BEGIN ") && text.ends_with("-----") {
        Ok(text
            .split(['\n', '\r'])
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

impl Pem {
    /// Of the first certificate's public key, which is how kubeadm pins a CA.
    pub fn public_key_sha256(&self) -> Result<Sha256, Refusal> {
        let damaged = || {
            Refusal::new(
                "this is not a certificate",
                "give the CA's certificate, and not its key",
            )
        };
        let block = pem::parse(&self.0).map_err(|_| damaged())?;
        let (_, certificate) =
            x509_parser::parse_x509_certificate(block.contents()).map_err(|_| damaged())?;
        Ok(Sha256::of(certificate.public_key().raw))
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Authority {
    pub cert: Pem,
    pub key: Pem,
}

/// Valid from a year ago, for machines whose clock is behind.
fn params(common_name: &str, life: Duration) -> CertificateParams {
    let now = OffsetDateTime::now_utc();
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    (params.not_before, params.not_after) = (now - YEAR, now + life);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params
}

fn authority_params(common_name: &str, public_key: &[u8]) -> CertificateParams {
    let mut params = params(common_name, YEAR * 10);
    // A short serial and key id keep 50 random bytes out of the first server's user-data.
    params.serial_number = Some(1.into());
    params.key_identifier_method = KeyIdMethod::PreSpecified(public_key[1..9].to_vec());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages.push(KeyUsagePurpose::KeyCertSign);
    params
}

/// SEC1 is the form that k3s writes.
fn sec1_pem(private_key: &[u8], public_key: Option<&[u8]>) -> Result<String> {
    let key = EcPrivateKey {
        private_key,
        parameters: Some(P256.into()),
        public_key,
    };
    Ok(unix_pem("EC PRIVATE KEY", key.to_der()?))
}

fn unix_pem(tag: &str, der: Vec<u8>) -> String {
    let lines = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(tag, der), lines)
}

impl Authority {
    pub fn new(common_name: &str) -> Result<Self> {
        let key = Key::random()?;
        let params = authority_params(common_name, &key.public);
        Ok(Self {
            cert: params.self_signed(&key)?.pem().parse()?,
            key: key.private_pem()?.parse()?,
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

    /// A certificate and a key, in PEM.
    pub fn issue(&self, user: &User) -> Result<(String, String)> {
        let own = KeyPair::from_pem(&self.key)?;
        let is_p256 = own.algorithm() == &rcgen::PKCS_ECDSA_P256_SHA256;
        match EcPrivateKey::from_der(own.serialized_der()) {
            Ok(key) if is_p256 => self.issue_with(Key::new(key.private_key)?, user),
            // A CA of the user's own.
            _ => self.issue_with(own, user),
        }
    }

    fn issue_with(&self, own: impl rcgen::SigningKey, user: &User) -> Result<(String, String)> {
        let issuer = Issuer::from_ca_cert_pem(&self.cert, own).context("reading the client CA")?;
        let key = Key::random()?;
        let mut params = params(user.name, user.life.try_into()?);
        if let Some(group) = user.group {
            params
                .distinguished_name
                .push(DnType::OrganizationName, group);
        }
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.use_authority_key_identifier_extension = true;
        Ok((params.signed_by(&key, &issuer)?.pem(), key.whole_pem()?))
    }
}

/// A P-256 key that signs without randomness (RFC 6979). So a derived one signs alike at every run,
/// and no command waits the 20 ms that aws-lc takes to seed its generator.
pub struct Key {
    key: p256::ecdsa::SigningKey,
    public: Box<[u8]>,
}

impl Key {
    pub fn random() -> Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        Self::new(&secret)
    }

    pub fn new(secret: &[u8]) -> Result<Self> {
        let key = p256::ecdsa::SigningKey::from_slice(secret)
            .ok()
            .context("deriving a key")?;
        let public = key.verifying_key().to_sec1_point(false).as_bytes().into();
        Ok(Self { key, public })
    }

    /// Without its public half: 90 bytes less of user-data for each key.
    pub fn private_pem(&self) -> Result<String> {
        sec1_pem(&self.key.to_bytes(), None)
    }

    /// With its public half, which some clients cannot work out.
    pub fn whole_pem(&self) -> Result<String> {
        sec1_pem(&self.key.to_bytes(), Some(&self.public))
    }

    pub fn public_sec1(&self) -> &[u8] {
        &self.public
    }

    pub fn public_pem(&self) -> String {
        unix_pem("PUBLIC KEY", self.subject_public_key_info())
    }

    /// Its dates are fixed too, and span those of any cluster's own CA.
    pub fn authority_certificate(&self, common_name: &str) -> Result<String> {
        let mut params = authority_params(common_name, &self.public);
        (params.not_before, params.not_after) = (
            rcgen::date_time_ymd(2020, 1, 1),
            rcgen::date_time_ymd(2120, 1, 1),
        );
        Ok(params.self_signed(self)?.pem())
    }
}

impl PublicKeyData for Key {
    fn der_bytes(&self) -> &[u8] {
        &self.public
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let signature: p256::ecdsa::DerSignature = self.key.sign(message);
        Ok(signature.as_bytes().into())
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
