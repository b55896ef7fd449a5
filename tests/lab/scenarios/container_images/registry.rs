//! Real registries on the lab's loopback, filled by writing to their storage. The layers are random
//! bytes behind gzip's first three, as nothing here unpacks them.

use std::fs;
use std::path::PathBuf;

use cozybake_lab::{Background, Lab};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The media types of an index, a manifest, a config and a layer.
pub type Types = [&'static str; 4];
pub const OCI: Types = [
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar+gzip",
];
pub const DOCKER: Types = [
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.container.image.v1+json",
    "application/vnd.docker.image.rootfs.diff.tar.gzip",
];

pub struct Registry {
    pub port: u16,
    pub storage: PathBuf,
    process: Background,
}

pub fn hex_of(descriptor: &Value) -> &str {
    &descriptor["digest"].as_str().unwrap()["sha256:".len()..]
}

impl Registry {
    /// Empty. `more` is laid over its settings.
    pub fn start(lab: &Lab, port: u16, more: Value) -> Self {
        let storage = lab.path(&format!("storage-{port}"));
        let mut settings = json!({
            "version": "0.1",
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": storage}},
            "http": {"addr": format!("127.0.0.1:{port}"), "relativeurls": true},
        });
        cozybake_lab::merge(&mut settings, more);
        lab.write(&format!("{port}.yaml"), settings.to_string());
        let process = lab.spawn(
            &port.to_string(),
            &format!("exec docker-registry serve {port}.yaml"),
        );
        lab.wait_until(&format!(": </dev/tcp/127.0.0.1/{port}"));
        Self {
            port,
            storage,
            process,
        }
    }

    pub fn stop(self) {
        self.process.stop();
        fs::remove_dir_all(self.storage).unwrap();
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.storage.join("docker/registry/v2").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn file_of(&self, descriptor: &Value) -> PathBuf {
        let hex = hex_of(descriptor);
        self.storage.join(format!(
            "docker/registry/v2/blobs/sha256/{}/{hex}/data",
            &hex[..2]
        ))
    }

    fn blob(&self, media_type: &str, bytes: &[u8]) -> Value {
        let hex = hex::encode(Sha256::digest(bytes));
        self.write(&format!("blobs/sha256/{}/{hex}/data", &hex[..2]), bytes);
        json!({"mediaType": media_type, "digest": format!("sha256:{hex}"), "size": bytes.len()})
    }

    fn link(&self, folder: &str, descriptor: &Value) {
        let digest = descriptor["digest"].as_str().unwrap();
        self.write(&format!("repositories/{folder}/link"), digest.as_bytes());
    }

    pub fn layer(&self, size: usize) -> Value {
        let mut bytes = vec![0; size];
        getrandom::fill(&mut bytes).unwrap();
        bytes[..3].copy_from_slice(b"\x1f\x8b\x08");
        self.blob(OCI[3], &bytes)
    }

    fn manifest(&self, repository: &str, content: Value) -> Value {
        let descriptor = self.blob(
            content["mediaType"].as_str().unwrap(),
            format!("{content:#}").as_bytes(),
        );
        let hex = hex_of(&descriptor);
        self.link(
            &format!("{repository}/_manifests/revisions/sha256/{hex}"),
            &descriptor,
        );
        descriptor
    }

    pub fn image(
        &self,
        repository: &str,
        types: Types,
        architecture: &str,
        layers: &[&Value],
    ) -> Value {
        let platform = json!({"architecture": architecture, "os": "linux"});
        let digests: Vec<_> = layers.iter().map(|layer| &layer["digest"]).collect();
        let mut config = platform.clone();
        config["rootfs"] = json!({"type": "layers", "diff_ids": digests});
        let config = self.blob(types[2], config.to_string().as_bytes());
        let mut layers: Vec<Value> = layers.iter().map(|&layer| layer.clone()).collect();
        for layer in &mut layers {
            layer["mediaType"] = types[3].into();
        }
        for blob in layers.iter().chain([&config]) {
            self.link(
                &format!("{repository}/_layers/sha256/{}", hex_of(blob)),
                blob,
            );
        }
        let content =
            json!({"schemaVersion": 2, "mediaType": types[1], "config": config, "layers": layers});
        let mut descriptor = self.manifest(repository, content);
        descriptor["platform"] = platform;
        descriptor
    }

    pub fn index(&self, repository: &str, types: Types, images: &[Value]) -> Value {
        self.manifest(
            repository,
            json!({"schemaVersion": 2, "mediaType": types[0], "manifests": images}),
        )
    }

    pub fn tag(&self, repository: &str, tag: &str, descriptor: &Value) {
        self.link(
            &format!("{repository}/_manifests/tags/{tag}/current"),
            descriptor,
        );
    }
}
