//! The cluster's authorities and the certificates they sign.

use anyhow::{Context, Result};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};
use x509_parser::pem::parse_x509_pem;

use crate::system;

pub const TLS: &str = "/var/lib/rancher/k3s/server/tls";

pub struct Authority {
    pub pem: String,
    issuer: Issuer<'static, KeyPair>,
    not_before: OffsetDateTime,
}

#[derive(Serialize, Deserialize)]
pub struct Leaf {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    /// Loads one such as `server-ca`, making it first unless both of its files were supplied.
    pub fn open(name: &str) -> Result<Self> {
        let (certificate_file, key_file) =
            (format!("{TLS}/{name}.crt"), format!("{TLS}/{name}.key"));
        if !(system::exists(&certificate_file) && system::exists(&key_file)) {
            let now = OffsetDateTime::now_utc();
            let title = match name.strip_prefix("etcd/") {
                Some(name) => format!("etcd-{name}"),
                None => format!("k3s-{name}"),
            };
            let mut params = named(&format!("{title}@{}", now.unix_timestamp()), None);
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.key_usages = vec![
                KeyUsagePurpose::KeyCertSign,
                KeyUsagePurpose::DigitalSignature,
            ];
            (params.not_before, params.not_after) = (now, now + Duration::days(3650));
            let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
            system::write(&key_file, &key.serialize_pem())?;
            system::write(&certificate_file, &params.self_signed(&key)?.pem())?;
        }
        let pem = system::read(&certificate_file)?;
        let key = KeyPair::from_pem(&system::read(&key_file)?).context(key_file)?;
        let issuer = Issuer::from_ca_cert_pem(&pem, key).context(certificate_file)?;
        let not_before = parse_x509_pem(pem.as_bytes())?
            .1
            .parse_x509()?
            .validity()
            .not_before
            .to_datetime();
        Ok(Self {
            pem,
            issuer,
            not_before,
        })
    }

    pub fn client(&self, user: &str, group: Option<&str>) -> Result<Leaf> {
        self.sign(named(user, group), &[ClientAuth])
    }

    pub fn serving(&self, names: Vec<String>) -> Result<Leaf> {
        let mut params = named("k3s", None);
        params.subject_alt_names = CertificateParams::new(names)?.subject_alt_names;
        self.sign(params, &[ServerAuth])
    }

    pub fn etcd_peer(&self, ip: &str) -> Result<Leaf> {
        let mut params = named("etcd-peer", None);
        params.subject_alt_names = CertificateParams::new([ip.into()])?.subject_alt_names;
        self.sign(params, &[ServerAuth, ClientAuth])
    }

    fn sign(
        &self,
        mut params: CertificateParams,
        usages: &[ExtendedKeyUsagePurpose],
    ) -> Result<Leaf> {
        params.extended_key_usages = usages.into();
        params.use_authority_key_identifier_extension = true;
        (params.not_before, params.not_after) = (
            self.not_before,
            OffsetDateTime::now_utc() + Duration::days(365),
        );
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Leaf {
            certificate: params.signed_by(&key, &self.issuer)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

fn named(common_name: &str, organisation: Option<&str>) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    if let Some(organisation) = organisation {
        params
            .distinguished_name
            .push(DnType::OrganizationName, organisation);
    }
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params
}
