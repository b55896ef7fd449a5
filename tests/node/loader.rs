//! The loader unpacks only the payload that it was made for.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::node::{Node, assert_has, on_node};
use crate::rendered::sha256;

fn expect_payload(node: &Node, url: &str) -> String {
    let path = node.moved(" /etc/a file");
    let payload = format!(
        "#cozybake-payload\nfile 0600{path}\n{}\nunit a.target\n",
        BASE64_STANDARD.encode("text")
    );
    node.set(&format!(
        "PAYLOAD_URL={url} PAYLOAD_SHA256={}",
        sha256(&payload)
    ));
    payload
}

#[test]
fn wrong_bytes_are_never_unpacked_and_right_ones_once() {
    on_node(
        "distro: debian12\npayload: {url: 'https://files'}",
        "server-1",
        |node| {
            let payload = expect_payload(node, "https://files/secret-name");
            assert_has(
                &node.stalls("payload"),
                &["retrying: cannot download the payload: curl: (22)"],
            );
            node.write(
                "/web/files/secret-name",
                payload.replace("a.target", "b.target"),
            );
            assert_has(
                &node.stalls("payload"),
                &["the payload has the wrong SHA-256"],
            );
            assert!(!node.has("/etc/a file") && !node.read("/calls").contains("secret-name"));

            node.write("/web/files/secret-name", payload);
            node.finishes("payload");
            assert_eq!(node.read("/etc/a file"), "text");
            assert_eq!(
                node.calls(&["systemctl"]),
                [
                    "systemctl enable a.target",
                    "systemctl start --no-block a.target"
                ]
            );
            node.finishes("payload");
            assert!(node.calls(&["curl", "systemctl"]).is_empty());
        },
    );
}

#[test]
fn a_request_to_s3_is_signed_with_the_instances_role() {
    on_node(
        "distro: debian12\npayload: {url: 's3://boot/prod'}",
        "server-1",
        |node| {
            node.set("AWS_EC2_METADATA_SERVICE_ENDPOINT=http://stand-in");
            node.write(
                "/web/boot.s3.eu-1.example.com/name",
                expect_payload(node, "s3://boot/name"),
            );
            let answer =
                |path: &str, text: &str| node.write(&format!("/web/stand-in/latest/{path}"), text);
            answer("api/token", "session");
            answer("meta-data/placement/region", "eu-1");
            answer("meta-data/services/domain", "example.com");
            assert_has(
                &node.stalls("payload"),
                &["this instance has no role (attach an instance profile"],
            );

            answer("meta-data/iam/security-credentials/index", "server");
            let credentials =
                r#"{"AccessKeyId" : "ID", "SecretAccessKey" : "se/cret", "Token" : "token"}"#;
            answer("meta-data/iam/security-credentials/server", credentials);
            node.finishes("payload");

            let config = node.read("/curl-config");
            let time = &config.split_once("x-amz-date:").unwrap().1[..16];
            let request = format!(
            "GET\n/name\n\nhost:boot.s3.eu-1.example.com\nx-amz-content-sha256:UNSIGNED-PAYLOAD\nx-amz-date:{time}
x-amz-security-token:token\n\nhost;x-amz-content-sha256;x-amz-date;x-amz-security-token\nUNSIGNED-PAYLOAD"
        );
            let scope = format!("{}/eu-1/s3/aws4_request", &time[..8]);
            let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(request));
            let mut key = b"AWS4se/cret".to_vec();
            for part in scope.split('/').chain([text.as_str()]) {
                key = Hmac::<Sha256>::new_from_slice(&key)
                    .unwrap()
                    .chain_update(part)
                    .finalize()
                    .into_bytes()
                    .to_vec();
            }
            assert_has(
                &config,
                &[
                    &format!("Credential=ID/{scope},"),
                    &format!("Signature={}", hex::encode(key)),
                ],
            );
        },
    );
}
