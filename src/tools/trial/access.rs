//! The ways into a trial: a kubeconfig, SSH and the dashboard.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ssh_key::public::{EcdsaPublicKey, KeyData, PublicKey};

use super::network::Ports;
use crate::base::values::Endpoint;
use crate::base::{output, shell};
use crate::cluster::Cluster;
use crate::config::pki::{Key, User};
use crate::features::platform::welcome::{TOKEN_COMMAND, dashboard_host};
use crate::tools::kubeconfig::Kubeconfig;

pub struct Access {
    pub api: Endpoint,
    pub kubeconfig: PathBuf,
    pub ssh_config: PathBuf,
    dashboard: Option<String>,
    first_machine: String,
}

impl Access {
    /// Also gives the cluster a key of the trial's own.
    pub fn write(cluster: &mut Cluster, ports: &Ports, folder: &Path) -> Result<Self> {
        let api = Endpoint(format!("127.0.0.1:{}", ports.api));
        let [kubeconfig, ssh_config, key_file] =
            ["kubeconfig", "ssh_config", "ssh_key"].map(|name| folder.join(name));
        let text = Kubeconfig::new(cluster, &User::ADMIN, Some(&api))?.text;
        output::replace(&kubeconfig, text.as_bytes())?;

        let key = Key::random()?;
        output::replace(&key_file, key.whole_pem()?.as_bytes())?;
        let public = KeyData::Ecdsa(EcdsaPublicKey::from_sec1_bytes(key.public_sec1())?);
        let public = PublicKey::from(public).to_openssh()?.parse();
        let keys = &mut cluster.config.ssh_authorized_keys;
        keys.push(public.expect("it is a key"));

        let mut hosts = String::new();
        for (machine, port) in cluster.machines.iter().zip(&ports.ssh) {
            hosts += &format!("Host {}\n  Port {port}\n", machine.name);
        }
        // ssh reads `%` as the start of a token.
        let folder = folder.display().to_string().replace('%', "%%");
        hosts += &format!(
            "Host *\n  HostName 127.0.0.1\n  User root\n  IdentitiesOnly yes\n  IdentityFile \"{folder}/ssh_key\"\n  \
             UserKnownHostsFile \"{folder}/known_hosts\"\n  StrictHostKeyChecking accept-new\n"
        );
        output::replace(&ssh_config, hosts.as_bytes())?;

        let dashboard = format!("https://{}:{}", dashboard_host(cluster), ports.https);
        Ok(Self {
            api,
            kubeconfig,
            ssh_config,
            dashboard: cluster.config.cozystack.ingress.then_some(dashboard),
            first_machine: cluster.founder().name.to_string(),
        })
    }

    pub fn ssh(&self) -> String {
        let file = shell::quote(&self.ssh_config.to_string_lossy());
        format!("ssh -F {file} {}", self.first_machine)
    }

    pub fn welcome(&self) -> String {
        let file = shell::quote(&self.kubeconfig.to_string_lossy());
        let mut text = format!(
            "The cluster is ready. In another terminal:\n  export KUBECONFIG={file}\n  {}\n",
            self.ssh()
        );
        if let Some(url) = &self.dashboard {
            text += &format!("Dashboard: {url}\nIts token:\n  {TOKEN_COMMAND}\n");
        }
        text
    }
}
