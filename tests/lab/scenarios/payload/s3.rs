//! A payload in S3. MinIO checks the signatures and issues the temporary credentials; a stand-in
//! for EC2's metadata service, on the lab's own address, hands them to the machine.

use super::{main_file, make_certificates, search_for};
use crate::cluster::wait_saying;
use cozybake_lab::{LAB_IP, Lab};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

const HOST: &str = "boot.s3.lab-1.test";
const METADATA_PORT: u16 = 8090;
const SESSION: &str = "a-session-of-the-metadata-service";

/// The role's credentials, once the instance has a role.
type Role = Arc<Mutex<Option<Value>>>;

/// Version 2 only, as in the Terraform module.
fn answer_as_metadata_service(mut stream: TcpStream, role: &Role) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let has = |header: &str| {
        head.iter()
            .any(|line| line.to_lowercase().starts_with(header))
    };
    let call = head
        .first()
        .and_then(|line| line.strip_suffix(" HTTP/1.1"))
        .unwrap_or_default();
    let (status, body) = match (call, role.lock().unwrap().as_ref()) {
        ("PUT /latest/api/token", _) if has("x-aws-ec2-metadata-token-ttl-seconds: ") => {
            (200, SESSION.into())
        }
        _ if !has(&format!("x-aws-ec2-metadata-token: {SESSION}")) => (401, String::new()),
        ("GET /latest/meta-data/placement/region", _) => (200, "lab-1".into()),
        ("GET /latest/meta-data/services/domain", _) => (200, "test".into()),
        ("GET /latest/meta-data/iam/security-credentials/", Some(_)) => (200, "node".into()),
        ("GET /latest/meta-data/iam/security-credentials/node", Some(credentials)) => {
            (200, format!("{credentials:#}").replace("\": ", "\" : "))
        }
        _ => (404, String::new()),
    };
    write!(
        stream,
        "HTTP/1.1 {status} \r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
    .ok();
}

#[test]
fn slow_a_server_signs_its_request_with_the_instances_role() {
    let lab = Lab::new();
    make_certificates(&lab, HOST);
    lab.spawn(
        "minio",
        "export MINIO_ROOT_USER=dummy MINIO_ROOT_PASSWORD=dummy-dummy MINIO_DOMAIN=s3.lab-1.test MINIO_SITE_REGION=lab-1
        MINIO_BROWSER=off MINIO_UPDATE=off exec minio server --address :443 --certs-dir tls objects",
    );
    let cluster = "distro: debian12
provider: aws
nodes: [{name: s1, role: server, ip: 10.0.0.10}]
host: {ca_certificates: [ca.pem]}
payload: {url: 's3://boot/prod'}";
    let user_data = main_file(&lab, "s1", cluster);
    let aws = format!(
        "AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy-dummy aws --region lab-1 --ca-bundle ca.pem \
         --endpoint-url https://{LAB_IP}"
    );
    lab.wait_until(&format!(
        "curl --silent --fail --cacert ca.pem https://{LAB_IP}/minio/health/cluster"
    ));
    lab.sh(&format!(
        "{aws} s3 mb s3://boot; {aws} s3 sync for-s1/payload s3://boot/prod"
    ));
    let issued = lab.sh(&format!(
        "{aws} sts assume-role --role-arn arn:aws:iam::0:role/node --role-session-name s1"
    ));
    let issued = &serde_json::from_str::<Value>(&issued).unwrap()["Credentials"];
    let credentials = |secret: &Value| json!({"Code": "Success", "AccessKeyId": issued["AccessKeyId"], "SecretAccessKey": secret, "Token": issued["SessionToken"]});
    for key in ["SecretAccessKey", "SessionToken"] {
        search_for(&lab, key, issued[key].as_str().unwrap());
    }

    let role = Role::default();
    let (listener, served) = (
        lab.inside(|| TcpListener::bind((LAB_IP, METADATA_PORT)).unwrap()),
        role.clone(),
    );
    thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|stream| answer_as_metadata_service(stream, &served))
    });
    let endpoint = format!(
        "[Service]\nEnvironment=AWS_EC2_METADATA_SERVICE_ENDPOINT=http://{LAB_IP}:{METADATA_PORT}\n"
    );
    let server = lab
        .machine("s1")
        .user_data(user_data)
        .file(
            "/etc/systemd/system/cozybake@payload.service.d/lab.conf",
            endpoint,
        )
        .file(
            "/etc/hosts",
            format!("127.0.0.1 localhost s1\n{LAB_IP} {HOST}\n"),
        )
        .ip("10.0.0.10")
        .start();
    wait_saying(&server, "payload", "retrying", "this instance has no role");
    *role.lock().unwrap() = Some(credentials(&json!("another-secret")));
    wait_saying(&server, "payload", "retrying", "error: 403");
    *role.lock().unwrap() = Some(credentials(&issued["SecretAccessKey"]));
    server.wait_done();
    assert_eq!(server.sh("kubectl get nodes -o name"), "node/s1");
}
