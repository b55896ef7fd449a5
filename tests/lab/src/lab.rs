//! One scenario's world: a network, its services, a project folder and the guests.

use crate::cache::{CACHE, Recipe};
use crate::guest::Guest;
use crate::image::kernel_repository;
use crate::leaks::{self, ProcessWatch};
use crate::machine::Machine;
use crate::registry::{self, ContainerImage};
use crate::sandbox::{LAB_IP, Sandbox};
use crate::service::Service;
use crate::shell::{Ran, Run, wait_for};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

/// The version under which the k3s stand-in is served.
pub const K3S_VERSION: &str = "v1.36.2+k3s1";
/// The versions of the stand-in chart in the registry.
pub const CHART_VERSIONS: [&str; 2] = ["1.6.2", "1.2.2"];

pub(crate) const MIRROR_PORT: u16 = 8081;
const DOWNLOADS_PORT: u16 = 8082;
const REGISTRY_PORT: u16 = 5000;
const PRIVATE_REGISTRY_PORT: u16 = 5010;

/// Dropping it searches the guests for leaked secrets, or describes them if the scenario failed,
/// and removes everything.
pub struct Lab {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) guests: Mutex<Vec<Guest>>,
    watch: ProcessWatch,
    mirror: Service,
    downloads: OnceLock<Service>,
    registry: OnceLock<Service>,
}

impl Lab {
    #[expect(
        clippy::new_without_default,
        reason = "starting a network is no default value"
    )]
    pub fn new() -> Self {
        let sandbox = Arc::new(Sandbox::new());
        for name in ["project", "mirror", "downloads"] {
            fs::create_dir(sandbox.folder.join(name)).unwrap();
        }
        let lab = Self {
            mirror: Service::files(&sandbox, MIRROR_PORT, sandbox.folder.join("mirror")),
            watch: ProcessWatch::start(sandbox.cgroup.clone()),
            guests: Mutex::default(),
            downloads: OnceLock::new(),
            registry: OnceLock::new(),
            sandbox,
        };
        lab.publish("kernel", &kernel_repository(1));
        lab
    }

    /// The package mirror: `/bookworm`, `/trixie`, `/kernel`, and whatever was
    /// [published](Self::publish).
    pub fn mirror(&self) -> &Service {
        &self.mirror
    }

    /// Puts a file or folder on the mirror as `/NAME`, in place of what was there.
    pub fn publish(&self, name: &str, target: &Path) {
        let link = self.sandbox.folder.join("mirror").join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        let new = link.with_added_extension("new");
        symlink(target, &new).unwrap();
        fs::rename(new, link).unwrap();
    }

    /// Serves the k3s stand-in under `/k3s` and Helm 3 and 4 under `/helm`, laid out as their
    /// makers do.
    pub fn downloads(&self) -> &Service {
        self.downloads.get_or_init(|| {
            let folder = self.downloads_folder();
            let k3s = folder.join("k3s").join(K3S_VERSION);
            fs::create_dir_all(&k3s).unwrap();
            Command::new("strip")
                .arg("-o")
                .arg(k3s.join("k3s"))
                .arg(binaries().join("k3s-standin"))
                .run();
            let sums = Command::new("sha256sum").arg("k3s").current_dir(&k3s).run();
            fs::write(k3s.join("sha256sum-amd64.txt"), sums + "\n").unwrap();
            fs::create_dir(folder.join("helm")).unwrap();
            for file in [3, 4]
                .into_iter()
                .flat_map(|major| fs::read_dir(helm(major)).unwrap().flatten())
            {
                if file.file_name() != "version" {
                    symlink(file.path(), folder.join("helm").join(file.file_name())).unwrap();
                }
            }
            Service::files(&self.sandbox, DOWNLOADS_PORT, folder)
        })
    }

    /// What [`Self::downloads`] serves. Helm's files are links into the shared cache: replace them,
    /// never write to them.
    pub fn downloads_folder(&self) -> PathBuf {
        self.sandbox.folder.join("downloads")
    }

    /// A real OCI registry, plain HTTP, holding the stand-in chart at `cozystack/cozy-installer`
    /// and every [`ContainerImage`]. The k3s stand-in takes it for docker.io and ghcr.io.
    pub fn registry(&self) -> &Service {
        self.registry.get_or_init(|| {
            registry::start(
                self,
                REGISTRY_PORT,
                ContainerImage::ALL.map(ContainerImage::folder),
                None,
            )
        })
    }

    /// A second registry, which holds only these images and asks for this name and password.
    pub fn private_registry(
        &self,
        images: &[ContainerImage],
        user: &str,
        password: &str,
    ) -> Service {
        registry::start(
            self,
            PRIVATE_REGISTRY_PORT,
            images.iter().map(|image| image.folder()),
            Some((user, password)),
        )
    }

    /// The settings, all of which any user has, that point a cluster at the lab.
    pub fn settings(&self) -> Value {
        let url = format!("{}/k3s", self.downloads().url());
        let sums = self
            .downloads_folder()
            .join(format!("k3s/{K3S_VERSION}/sha256sum-amd64.txt"));
        let chart = format!(
            "oci://{}/cozystack/cozy-installer",
            self.registry().address()
        );
        json!({
            "k3s": {"version": K3S_VERSION, "url": url, "sha256": first_word(&sums)},
            "helm": self.helm_settings(4),
            "cozystack": {"version": CHART_VERSIONS[0], "chart": chart, "plain_http": true},
            "host": {"metadata_addresses": [LAB_IP]},
        })
    }

    /// The `helm` block for major version 3 or 4.
    pub fn helm_settings(&self, major: u8) -> Value {
        let folder = helm(major);
        let version = first_word(&folder.join("version"));
        let sha256 =
            first_word(&folder.join(format!("helm-v{version}-linux-amd64.tar.gz.sha256sum")));
        json!({"version": version, "url": format!("{}/helm", self.downloads().url()), "sha256": sha256})
    }

    /// Writes `cozybake.yaml`: `yaml` laid over [`Self::settings`], where `null` removes a key. The
    /// first call makes the secrets.
    #[track_caller]
    pub fn cluster(&self, yaml: &str) {
        let mut cluster = self.settings();
        merge(&mut cluster, serde_saphyr::from_str(yaml).unwrap());
        self.write("cozybake.yaml", serde_saphyr::to_string(&cluster).unwrap());
        if !self.path("cozybake.secrets.yaml").exists() {
            self.sh("cozybake secrets new");
        }
    }

    /// What `cozybake render --node NAME` writes, which may be gzip.
    #[track_caller]
    pub fn render(&self, node: &str) -> Vec<u8> {
        let folder = tempfile::tempdir_in(&self.sandbox.folder).unwrap();
        let file = folder.path().join("user-data");
        self.command("cozybake")
            .args(["render", "--node", node, "-o"])
            .arg(&file)
            .run();
        fs::read(file).unwrap()
    }

    /// Describes a guest. Unless told otherwise it is a prepared Debian 12 container that boots the
    /// node `name`'s file.
    pub fn machine(&self, name: &str) -> Machine<'_> {
        Machine::new(self, name)
    }

    /// What the search after each scenario looks for.
    pub fn secrets(&self, guest: &Guest) -> BTreeSet<String> {
        leaks::secrets(&self.path("cozybake.secrets.yaml"), &[guest])
    }

    /// A path in the project folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.folder.join("project").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A command in the project folder and the lab's network, with the `cozybake` under test first
    /// on its path, `./kubeconfig` as its kubeconfig, and none of the caller's environment or
    /// credentials.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(self.path("")).env_clear();
        command.env("PATH", format!("{}:{}", binaries().display(), tool_path()));
        command
            .env("HOME", &self.sandbox.folder)
            .env("KUBECONFIG", self.path("kubeconfig"));
        command
            .env("LANG", "C.UTF-8")
            .env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    /// Runs a bash script as a [`Self::command`], stopping at its first error.
    pub fn try_sh(&self, script: &str) -> Ran {
        Ran {
            command: script.into(),
            ..self
                .command("bash")
                .args(["-eo", "pipefail", "-c", script])
                .try_run()
        }
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).success()
    }

    /// Repeats a script until it succeeds, and returns what it then printed.
    #[track_caller]
    pub fn wait_until(&self, script: &str) -> String {
        wait_for(script, || self.try_sh(script).result())
    }

    /// Starts a script in the background, with its output in `NAME.log` in the project folder.
    pub fn spawn(&self, name: &str, script: &str) -> Background {
        let log = File::create(self.path(&format!("{name}.log"))).unwrap();
        let mut command = self.command("bash");
        command
            .args(["-eo", "pipefail", "-c", script])
            .stdin(Stdio::null());
        Background(
            command
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    /// Runs `job` in the lab's network, for sockets of the scenario's own.
    pub fn inside<T: Send>(&self, job: impl FnOnce() -> T + Send) -> T {
        self.sandbox.inside(job)
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let guests = self
            .guests
            .get_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        let leaks = if thread::panicking() {
            guests.iter().for_each(Guest::describe);
            Vec::new()
        } else {
            leaks::search(
                &self.path("cozybake.secrets.yaml"),
                &guests,
                &self.watch.seen(),
            )
        };
        self.sandbox.close();
        assert!(
            leaks.is_empty(),
            "secrets were found in:\n{}",
            leaks.join("\n")
        );
    }
}

/// A process that runs until it ends, is stopped, or the scenario is over.
pub struct Background(Child);

impl Background {
    /// Kills the script's own process: start a server with `exec`.
    pub fn stop(mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    /// Its exit code, once it has one.
    #[track_caller]
    pub fn wait(mut self) -> i32 {
        let status = wait_for("a background command", || {
            self.0.try_wait().unwrap().ok_or("still running".into())
        });
        status.code().unwrap_or(-1)
    }
}

/// Where `tests/lab/run` puts its tools, then the system's.
pub(crate) fn tool_path() -> String {
    format!("{CACHE}/conda/bin:/usr/sbin:/usr/bin:/sbin:/bin:{CACHE}/venv/bin")
}

/// Cargo's output folder, which holds `cozybake` and `k3s-standin`.
pub(crate) fn binaries() -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .into()
}

fn helm(major: u8) -> PathBuf {
    let environment = if major == 3 { "helm3" } else { "conda" };
    Recipe::new("helm")
        .arg(format!("{CACHE}/{environment}/bin/helm"))
        .build()
}

fn first_word(file: &Path) -> String {
    fs::read_to_string(file)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .into()
}

/// JSON merge patch (RFC 7386).
pub fn merge(base: &mut Value, patch: Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, value) in patch {
                match value {
                    Value::Null => drop(base.shift_remove(&key)),
                    value => merge(base.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (base, patch) => *base = patch,
    }
}
