//! Real OCI registries, and the container images that they hold.

use crate::cache::{Recipe, lab_file};
use crate::image::pod_packages;
use crate::lab::{CHART_VERSIONS, Lab, binaries};
use crate::service::Service;
use crate::shell::{Run, wait_for};
use serde_json::{Value, json};
use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// None is the image of that name that its makers publish: the lab puts them together from Debian's
/// programs.
#[derive(Clone, Copy)]
pub enum ContainerImage {
    /// Holds a pod's namespaces.
    Pause,
    /// Runs its arguments as a command.
    Busybox,
    /// The stand-ins for Cozystack's hook, operator and CNI.
    Cozystack,
}

impl ContainerImage {
    pub const ALL: [Self; 3] = [Self::Pause, Self::Busybox, Self::Cozystack];

    pub fn reference(self) -> &'static str {
        match self {
            Self::Pause => "docker.io/rancher/mirrored-pause:lab",
            Self::Busybox => "docker.io/library/busybox:lab",
            Self::Cozystack => "ghcr.io/cozystack/standin:lab",
        }
    }

    /// Packed with tar, this is an archive that containerd imports.
    pub fn folder(self) -> PathBuf {
        // Once a run, as it means reading the programs.
        static FOLDERS: LazyLock<[PathBuf; 3]> =
            LazyLock::new(|| ContainerImage::ALL.map(ContainerImage::build));
        FOLDERS[self as usize].clone()
    }

    /// catatonit is every container's first process, which would otherwise ignore the signals of a
    /// shutdown.
    fn build(self) -> PathBuf {
        let [init, busybox] =
            ["usr/bin/catatonit", "bin/busybox"].map(|path| pod_packages().join(path));
        let (entrypoint, programs) = match self {
            Self::Pause => (json!(["catatonit", "-P"]), vec![init]),
            Self::Busybox => (json!(["catatonit", "--"]), vec![init, busybox]),
            Self::Cozystack => {
                let standin = binaries().join("k3s-standin");
                (
                    json!(["catatonit", "--", "k3s-standin", "cozystack"]),
                    vec![init, busybox, standin],
                )
            }
        };
        let recipe = Recipe::new("container-image")
            .arg(self.reference())
            .arg(entrypoint.to_string());
        programs.into_iter().fold(recipe, Recipe::source).build()
    }
}

/// The registry itself listens on loopback, one port above the service that stands in front of it.
pub(crate) fn start(
    lab: &Lab,
    port: u16,
    images: impl IntoIterator<Item = PathBuf>,
    login: Option<(&str, &str)>,
) -> Service {
    let recipe = Recipe::new("registry")
        .source(lab_file("chart"))
        .arg(CHART_VERSIONS.join(" "));
    let content = recipe.args(images).build();
    let storage = lab.sandbox.folder.join(format!("registry-{port}"));
    Command::new("cp")
        .arg("-r")
        .args([&content, &storage])
        .run();
    serve(lab, port, login, Value::Null)
}

/// An empty registry for `name`, on port 443. It asks for a login, and its certificate is from a new
/// authority, which this leaves in the project as `site-ca.pem`.
pub fn site_registry(lab: &Lab, name: &str, user: &str, password: &str) -> Service {
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    lab.sh(&format!(
        "{new} -subj /CN=site -keyout site-ca.key -out site-ca.pem
        {new} -subj /CN={name} -CA site-ca.pem -CAkey site-ca.key -keyout registry.key -out registry.pem \\
            -addext subjectAltName=DNS:{name} -addext basicConstraints=CA:FALSE"
    ));
    let tls = json!({"certificate": lab.path("registry.pem"), "key": lab.path("registry.key")});
    serve(lab, 443, Some((user, password)), tls)
}

fn serve(lab: &Lab, port: u16, login: Option<(&str, &str)>, tls: Value) -> Service {
    let (name, backend) = (format!("registry-{port}"), port + 1);
    let storage = lab.sandbox.folder.join(&name);
    let mut settings = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": storage}},
        "http": {"addr": format!("127.0.0.1:{backend}"), "tls": tls},
    });
    if let Some((user, password)) = login {
        let file = storage.with_extension("htpasswd");
        fs::write(&file, format!("{user}:{}\n", bcrypt(password))).unwrap();
        settings["auth"] = json!({"htpasswd": {"realm": "lab", "path": file}});
    }
    let config = storage.with_extension("yaml");
    fs::write(&config, settings.to_string()).unwrap();
    lab.spawn(
        &name,
        &format!("exec docker-registry serve {}", config.display()),
    );
    let connect = || TcpStream::connect(("127.0.0.1", backend)).map_err(|error| error.to_string());
    lab.inside(|| wait_for("the registry", connect));
    Service::relay(&lab.sandbox, port, backend)
}

fn bcrypt(password: &str) -> String {
    Command::new("perl")
        .args(["-e", r#"print crypt(<STDIN>, '$2b$04$' . '.' x 22)"#])
        .feed(password.as_bytes())
        .success()
}
