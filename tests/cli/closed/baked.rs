//! `registries.baked`: what nodes are told, and the script that serves the images.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::common::Project;

const SERVER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/templates/bake/baked-images.sh"
);

/// What the server answers on one connection, with each line's end as `|`.
fn answers(requests: &[u8]) -> String {
    let (folder, digest) = (Project::empty(), "a".repeat(64));
    let names =
        format!("sha256:{digest} sha256:{digest} kind\nhost:5000/a/b:1 sha256:{digest} kind\n");
    folder.write("names", names).write(&digest, "{}");
    let mut bash = Command::new("bash");
    bash.arg(SERVER).arg(folder.path(""));
    let mut server = bash
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    server.stdin.take().unwrap().write_all(requests).unwrap();
    let said = String::from_utf8(server.wait_with_output().unwrap().stdout).unwrap();
    said.replace("\r\n", "|").replace(&digest, "A")
}

fn ask(method: &str, path: &str) -> String {
    let path = path.replace(":A", &format!(":{}", "a".repeat(64)));
    format!("{method} {path} HTTP/1.1\r\nHost: x\r\n\r\n")
}

#[test]
fn the_server_answers_containerd_and_flux_on_one_connection() {
    let found = |kind| {
        format!(
            "HTTP/1.1 200 OK|Content-Length: 2|Content-Type: {kind}|Docker-Content-Digest: sha256:A||"
        )
    };
    let requests = [
        ask("GET", "/v2/"),
        ask("HEAD", "/v2/a/b/manifests/1?ns=host%3A5000"),
        ask("GET", "/v2/host:5000/a/b/manifests/1"),
        ask("GET", "/v2/a/b/manifests/sha256:A?ns=docker.io"),
        ask("GET", "/v2/a/b/blobs/sha256:A"),
    ];
    let (manifest, blob) = (found("kind"), found("application/octet-stream"));
    assert_eq!(
        answers(requests.concat().as_bytes()),
        format!(
            "HTTP/1.1 200 OK|Content-Length: 0||{manifest}{manifest}{{}}{manifest}{{}}{blob}{{}}"
        )
    );
}

#[test]
fn the_server_has_nothing_else_and_takes_nothing() {
    for path in [
        "/v2/a/b/manifests/1?ns=docker.io",
        "/v2/a/b/manifests/*?ns=host%3A5000",
        "/v2/a/blobs/names",
        "/v2/a/blobs/sha256:../names",
        "/names",
    ] {
        let said = answers(ask("GET", path).as_bytes());
        assert_eq!(said, "HTTP/1.1 404 Not Found|Content-Length: 0||", "{path}");
    }
    let start_of_tls = b"\x16\x03\x01\x02\x00\x01".as_slice();
    for request in [ask("PUT", "/v2/a/manifests/1").as_bytes(), start_of_tls] {
        assert!(answers(request).starts_with("HTTP/1.1 400 "));
    }
}
