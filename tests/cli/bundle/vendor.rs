//! A stand-in for the vendors, on loopback: release files, and a registry that wants a token.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use cozybake::for_tests::Sha256;
use serde_json::json;

use crate::common::Project;

pub const K3S: &str = "/k3s/v1.35.1%2Bk3s1/k3s";
pub const MANIFEST: &str = "/v2/cozy/installer/manifests/1.6.2";

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// Each answer stops after this many bytes.
    CutAfter(usize),
    /// No answer gets past this byte of the file.
    EndsAt(usize),
    IgnoresRange,
    Corrupt,
    Silent,
}

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    faults: BTreeMap<String, Fault>,
    login: Option<String>,
    /// Each path, with the first byte that was asked for.
    requests: Vec<String>,
}

/// The server, and a project that points at it.
pub struct Site {
    pub project: Project,
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Site {
    pub fn new(more: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, state) = (
            listener.local_addr().unwrap(),
            Arc::<Mutex<State>>::default(),
        );
        let shared = state.clone();
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| drop(answer(&stream, &shared)))
        });
        let project = Project::new(&format!(
            "distro: debian12\nprovider: metal\nk3s: {{version: v1.35.1+k3s1, url: 'http://{address}/k3s'}}\n\
             helm: {{version: 4.0.1, url: 'http://{address}/helm'}}\n\
             cozystack: {{version: 1.6.2, chart: 'oci://{address}/cozy/installer', plain_http: true}}\n{more}"
        ));
        let site = Self {
            project,
            address,
            state,
        };
        site.publish_k3s("first");
        site.publish_chart("1.6.2", "first");
        let helm = "helm-v4.0.1-linux-amd64.tar.gz";
        site.publish_listed("/helm", &format!("{helm}.sha256sum"), &[helm], "first");
        site
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Files of 100,000 bytes, and their checksum file.
    fn publish_listed(&self, folder: &str, list: &str, names: &[&str], edition: &str) {
        let mut sums = String::new();
        for name in names {
            let bytes: Vec<_> = (0..)
                .flat_map(|line| format!("{edition} {name} {line}\n").into_bytes())
                .take(100_000)
                .collect();
            sums += &format!("{}  {name}\n", Sha256::of(&bytes));
            self.state().files.insert(format!("{folder}/{name}"), bytes);
        }
        self.state()
            .files
            .insert(format!("{folder}/{list}"), sums.into());
    }

    pub fn publish_k3s(&self, edition: &str) {
        let folder = K3S.strip_suffix("/k3s").unwrap();
        self.publish_listed(
            folder,
            "sha256sum-amd64.txt",
            &["k3s-airgap-images-amd64.tar.zst", "k3s"],
            edition,
        );
        self.publish_listed(folder, "sha256sum-arm64.txt", &["k3s-arm64"], edition);
    }

    /// Moves the project to kubeadm, whose programs have one name on every architecture.
    pub fn use_kubeadm(&self) {
        for architecture in ["amd64", "arm64"] {
            for name in ["kubeadm", "kubelet", "kubectl"] {
                let path = format!("/k8s/v1.35.1/bin/linux/{architecture}/{name}");
                let files = &mut self.state().files;
                files.insert(format!("{path}.sha256"), Sha256::of(&path).0.into());
                files.insert(path.clone(), path.into());
            }
            for (folder, name) in [
                (
                    "/containerd/v2.2.1",
                    format!("containerd-static-2.2.1-linux-{architecture}.tar.gz"),
                ),
                ("/helm", format!("helm-v4.0.1-linux-{architecture}.tar.gz")),
            ] {
                self.publish_listed(folder, &format!("{name}.sha256sum"), &[&name], "first");
            }
        }
        self.publish_listed(
            "/runc/v1.3.0",
            "runc.sha256sum",
            &["runc.amd64", "runc.arm64"],
            "first",
        );

        let at = format!("http://{}", self.address);
        let file = self.project.read("cozybake.yaml");
        let others: String = file
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("k3s:"))
            .collect();
        let section = format!(
            "engine: kubeadm\nkubeadm: {{version: 1.35.1, url: '{at}/k8s', \
             containerd: {{version: 2.2.1, url: '{at}/containerd'}}, runc: {{version: 1.3.0, url: '{at}/runc'}}}}\n"
        );
        let secrets = self.project.read("cozybake.secrets.yaml") + "engine: kubeadm";
        self.project
            .write("cozybake.yaml", section + &others)
            .write("cozybake.secrets.yaml", secrets);
    }

    pub fn publish_chart(&self, tag: &str, edition: &str) {
        let values = &*format!(
            "cozystackOperator: {{image: 'ghcr.io/cozy/operator:v1', \
            platformSourceUrl: 'oci://ghcr.io/cozy/packages', platformSourceRef: 'digest=sha256:{}'}}",
            "12".repeat(32)
        );
        let hook = "  image: docker.io/team/hook:1\n  image: \"{{ .Values.image }}\"";
        let mut archive = tar::Builder::new(Vec::new());
        for (name, text) in [
            ("values.yaml", values),
            ("templates/hook.yaml", hook),
            ("README", edition),
        ] {
            let mut header = tar::Header::new_ustar();
            header.set_size(text.len() as u64);
            archive
                .append_data(&mut header, format!("installer/{name}"), text.as_bytes())
                .unwrap();
        }
        let chart = cozybake::for_tests::gzip(&archive.into_inner().unwrap());
        let digest = format!("sha256:{}", Sha256::of(&chart));
        let config = json!({"digest": format!("sha256:{}", Sha256::of("")), "size": 0});
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [
            {"mediaType": "application/vnd.cncf.helm.chart.provenance.v1.prov", "digest": format!("sha256:{}", Sha256::of("")), "size": 0},
            {"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest, "size": chart.len()},
        ]});
        let files = &mut self.state().files;
        files.insert(format!("/v2/cozy/installer/blobs/{digest}"), chart);
        let manifest = manifest.to_string();
        for version in [tag, &format!("sha256:{}", Sha256::of(&manifest))] {
            let path = format!("/v2/cozy/installer/manifests/{version}");
            files.insert(path, manifest.clone().into());
        }
    }

    pub fn publish(&self, path: &str, text: &str) {
        self.state().files.insert(path.into(), text.into());
    }

    pub fn digest_of(&self, path: &str) -> String {
        Sha256::of(&self.state().files[path]).0
    }

    pub fn set(&self, path: &str, fault: Fault) {
        self.state().faults.insert(path.into(), fault);
    }

    pub fn require_login(&self, login: &str) {
        self.state().login = Some(format!("Basic {}", BASE64_STANDARD.encode(login)));
    }

    pub fn requests(&self) -> Vec<String> {
        self.state().requests.clone()
    }

    pub fn forget_requests(&self) {
        self.state().requests.clear();
    }

    /// With a cache of its own, and none of the caller's proxy variables.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.project.command(args);
        command
            .env_clear()
            .env("HOME", self.project.path(""))
            .env("XDG_CACHE_HOME", self.project.path("cache"));
        command
    }

    #[track_caller]
    fn stderr(&self, args: &str, code: i32) -> String {
        let output = self.command(args).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "`{args}` said: {stderr}");
        stderr
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> String {
        self.stderr(args, 0)
    }

    #[track_caller]
    pub fn fails(&self, args: &str) -> String {
        self.stderr(args, 1)
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.project.path(name)).unwrap()
    }

    pub fn assert_the_cache_is_whole(&self) {
        for entry in fs::read_dir(self.project.path("cache/cozybake/downloads"))
            .unwrap()
            .flatten()
        {
            assert_eq!(
                entry.file_name(),
                &*format!("sha256-{}", Sha256::of(fs::read(entry.path()).unwrap()))
            );
        }
    }

    pub fn assert_nothing_is_left(&self, output: &str) {
        self.assert_the_cache_is_whole();
        assert_eq!(
            fs::read_dir(self.project.path("cache/cozybake/partial"))
                .unwrap()
                .count(),
            0
        );
        let mut names = fs::read_dir(self.project.path(""))
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name());
        assert_eq!(
            names.find(|name| name == output || name.to_string_lossy().starts_with('.')),
            None
        );
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        head.iter()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    };
    let host = format!("http://{}", header("host").unwrap_or_default());
    // A proxy is asked for the whole URL.
    let path = head
        .first()
        .and_then(|line| line.split(' ').nth(1))
        .unwrap_or_default()
        .trim_start_matches(&host);
    let from = header("range").map_or(0, |range| {
        range
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .unwrap()
    });
    let (file, fault, login) = {
        let mut state = state.lock().unwrap();
        state.requests.push(format!("{path} {from}"));
        (
            state.files.get(path).cloned(),
            state.faults.get(path).copied().unwrap_or(Fault::None),
            state.login.clone(),
        )
    };
    let (status, mut body) = match file {
        _ if fault == Fault::Silent => return io::copy(&mut stream, &mut io::sink()).map(drop),
        _ if path.starts_with("/token?scope=repository")
            && header("authorization") == login.as_deref() =>
        {
            (200, br#"{"token": "pass"}"#.into())
        }
        _ if path.starts_with("/token") => (401, Vec::new()),
        _ if path.starts_with("/v2/") && header("authorization") != Some("Bearer pass") => {
            (401, Vec::new())
        }
        None => (404, Vec::new()),
        Some(file) if from == 0 || fault == Fault::IgnoresRange => (200, file),
        Some(file) if from >= file.len() => (416, Vec::new()),
        Some(file) => (206, file[from..].into()),
    };
    let challenge = format!(
        r#"Bearer realm="{host}/token",service="stand-in",scope="repository:cozy/installer:pull,push""#
    );
    let length = body.len();
    match fault {
        Fault::CutAfter(most) => body.truncate(most),
        Fault::EndsAt(end) => body.truncate(end - from),
        Fault::Corrupt => body[length / 2] ^= 1,
        _ => {}
    }
    let head = format!(
        "HTTP/1.1 {status} \r\nConnection: close\r\nWWW-Authenticate: {challenge}\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), &body].concat())
}
