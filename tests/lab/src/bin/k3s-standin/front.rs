//! The API port. A connection whose first request is not the supervisor's is relayed to the API
//! server, under a new certificate with the caller's name and group, so that the API server alone
//! decides what the caller may do.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::pki::{Authority, Leaf};
use crate::supervisor::Supervisor;

pub fn start(supervisor: Arc<Supervisor>, serving: &Leaf) -> Result<()> {
    let callers =
        WebPkiClientVerifier::builder_with_provider(roots(&supervisor.client_ca)?, provider())
            .allow_unauthenticated()
            .build()?;
    let (chain, key) = der(serving)?;
    let tls = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(callers)
        .with_single_cert(chain, key)?;
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let port = supervisor.port;
    let listener = runtime
        .block_on(TcpListener::bind(("0.0.0.0", port)))
        .with_context(|| format!("listen tcp :{port}"))?;
    thread::spawn(move || {
        runtime.block_on(async {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(supervisor.clone(), acceptor.clone(), stream));
            }
        })
    });
    Ok(())
}

async fn serve(
    supervisor: Arc<Supervisor>,
    acceptor: TlsAcceptor,
    stream: TcpStream,
) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut caller = BufReader::new(acceptor.accept(stream).await?);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(caller.read_line(&mut head).await? > 0, "the caller left");
    }
    let path = head
        .split(' ')
        .nth(1)
        .context("a request line")?
        .to_string();
    if !supervisor.handles(&path) {
        let certificate = caller
            .get_ref()
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first);
        let connector = TlsConnector::from(Arc::new(impersonate(&supervisor, certificate)?));
        let stream = TcpStream::connect(("127.0.0.1", supervisor.port + 1)).await?;
        stream.set_nodelay(true)?;
        let mut apiserver = connector.connect("localhost".try_into()?, stream).await?;
        apiserver.write_all(head.as_bytes()).await?;
        apiserver.flush().await?;
        copy_bidirectional(&mut caller, &mut apiserver).await?;
        return Ok(());
    }
    let mut body = vec![0; header(&head, "content-length").map_or(Ok(0), str::parse)?];
    caller.read_exact(&mut body).await?;
    let answer = move || supervisor.answer(&path, header(&head, "authorization"), &body);
    let (status, text) = tokio::task::spawn_blocking(answer).await?;
    let response = format!(
        "HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n{text}",
        text.len()
    );
    caller.write_all(response.as_bytes()).await?;
    Ok(caller.shutdown().await?)
}

fn impersonate(
    supervisor: &Supervisor,
    certificate: Option<&CertificateDer>,
) -> Result<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots(&supervisor.server_ca)?);
    let Some(certificate) = certificate else {
        return Ok(builder.with_no_client_auth());
    };
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate)?;
    let user = parsed
        .subject()
        .iter_common_name()
        .next()
        .context("a common name")?
        .as_str()?;
    let group = parsed
        .subject()
        .iter_organization()
        .next()
        .map(|group| group.as_str())
        .transpose()?;
    let (chain, key) = der(&supervisor.client_ca.client(user, group)?)?;
    Ok(builder.with_client_auth_cert(chain, key)?)
}

fn header<'a>(head: &'a str, wanted: &str) -> Option<&'a str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(':'));
    headers
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        .map(|(_, value)| value.trim())
}

fn roots(authority: &Authority) -> Result<Arc<RootCertStore>> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(authority.pem.as_bytes())?)?;
    Ok(Arc::new(roots))
}

fn der(leaf: &Leaf) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)> {
    let certificate = CertificateDer::from_pem_slice(leaf.certificate.as_bytes())?;
    Ok((
        vec![certificate],
        PrivateKeyDer::from_pem_slice(leaf.key.as_bytes())?,
    ))
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}
