//! From a connected laptop to a site with no way out. Cozystack, Flux and k3s are stand-ins.

use std::fs;

use cozybake_lab::{
    Background, BootDisk, ContainerImage, Fault, Guest, Hardware, Image, K3S_VERSION, Kubeadm,
    LAB_IP, Lab, Service, merge, signing_key, site_registry,
};
use serde_json::{Value, json};

use crate::host::mirrors::publish_debian;
use crate::image::bake_command;
use crate::pods::{self, Pod};

const SERVER: &str = "10.0.0.10";
const PASSWORD: &str = "a \"site\" pass\\word";
/// Set aside for examples. The lab has no route to it.
const OUTSIDE_ADDRESS: &str = "192.0.2.1";

/// What the cluster files of both kinds of site have. The laptop finds docker.io and ghcr.io in the
/// lab, and Cozystack's own list gives way to the stand-ins' images.
fn cluster(lab: &Lab, more: Value) -> Value {
    lab.write("web.yaml", pods::web_on_every_node());
    let pause = ContainerImage::Pause.folder();
    // This lays out the release.
    lab.downloads();
    lab.sh(&format!(
        "cd {}/k3s/{K3S_VERSION}; images=k3s-airgap-images-amd64.tar.zst
        tar -C {} --zstd -cf $images manifest.json config.json layer.tar
        sha256sum $images >>sha256sum-amd64.txt",
        lab.downloads_folder().display(),
        pause.display()
    ));
    let mut images = Vec::from(ContainerImage::ALL.map(ContainerImage::reference));
    images.push("ghcr.io/cozystack/cozystack/cozystack-packages:lab");
    let mut cluster = json!({
        "distro": "debian12",
        "provider": "metal",
        "nodes": [{"name": "s1", "role": "server", "ip": SERVER}],
        "manifests": ["web.yaml"],
        "cozystack": {
            "chart": "oci://ghcr.io/cozystack/cozy-installer",
            "plain_http": false,
            "issuer": "selfsigned",
            "telemetry": false,
        },
        "storage": {"drbd_patches": "none"},
        "host": {"ntp_servers": ["time.site.test"]},
        "bundle": {
            "exclude_images": ["*"],
            "images": images,
            "sources": {"docker.io": lab.registry().url(), "ghcr.io": lab.registry().url()},
        },
    });
    merge(&mut cluster, more);
    cluster
}

/// The site's name server, which logs each question, and a count of the packets that try to leave.
struct Watch<'a> {
    lab: &'a Lab,
    _name_server: Background,
}

impl<'a> Watch<'a> {
    fn start(lab: &'a Lab) -> Self {
        lab.sh("iptables -t raw -A PREROUTING -i br0 -m addrtype ! --dst-type LOCAL,MULTICAST,BROADCAST ! -d 10.0.0.0/8");
        let name_server = lab.spawn(
            "dns",
            &format!(
                "exec dnsmasq -d -q --no-resolv --no-hosts --conf-file=/dev/null --bind-interfaces \
                --listen-address {LAB_IP} --local=/#/ --address=/site.test/{LAB_IP}"
            ),
        );
        lab.wait_until("grep started dns.log");
        Self {
            lab,
            _name_server: name_server,
        }
    }

    /// A name with no dot is a machine's own, and a reverse question names no host.
    fn outside_names(&self) -> String {
        self.lab.sh(
            r"sed -nE 's/.* query\[[A-Z]+\] ([^ ]+\.[^ ]+) from .*/\1/p' dns.log | sed '/\.site\.test$/d; /\.arpa$/d' | sort -u",
        )
    }

    fn packets(&self) -> String {
        self.lab
            .sh("iptables -t raw -nvxL PREROUTING | awk 'END {print $1}'")
    }

    /// And then shows that it would have seen both.
    #[track_caller]
    fn assert_nothing_left(&self, guest: &Guest) {
        assert_eq!(self.outside_names(), "");
        assert_eq!(self.packets(), "0");
        guest.sh(&format!(
            "! getent hosts outside.example; echo >/dev/udp/{OUTSIDE_ADDRESS}/9"
        ));
        assert_eq!(self.outside_names(), "outside.example");
        assert_eq!(self.packets(), "1");
    }
}

/// Pushes the bundle with the sources off, and gives the settings that it printed.
fn push(lab: &Lab) -> (Service, Value) {
    lab.registry().set(Fault::Down);
    let registry = site_registry(lab, "registry.site.test", "site", PASSWORD);
    lab.write("password", PASSWORD);
    lab.write("resolv.conf", format!("nameserver {LAB_IP}\n"));
    lab.write(
        "push",
        "mount --bind resolv.conf /etc/resolv.conf
        cozybake bundle --push registry.site.test/cozy --from bundle --ca-file site-ca.pem \
            --username site --password-stdin <password",
    );
    let printed = lab.sh("unshare --mount bash -e push");
    let passwords = json!({"registry.site.test": PASSWORD});
    lab.write("more-secrets", format!("registry_passwords: {passwords}\n"));
    lab.sh("cat more-secrets >>cozybake.secrets.yaml");
    (registry, serde_saphyr::from_str(&printed).unwrap())
}

/// The machine's own sources name Debian's servers, as a stock image's do.
fn install(lab: &Lab, watch: &Watch, machine: cozybake_lab::Machine) {
    assert!(
        lab.sh("cozybake check --offline")
            .starts_with("No outside host")
    );
    lab.sh("cozybake kubeconfig -o kubeconfig");
    publish_debian(lab, &signing_key());
    let server = machine
        .ip(SERVER)
        .file("/etc/resolv.conf", format!("nameserver {LAB_IP}\n"))
        .file(
            "/etc/apt/sources.list.d/debian.list",
            "deb http://deb.debian.org/debian bookworm main\n",
        )
        .file("/etc/lab/hold/acme", "")
        .start();
    server.wait_done();
    assert_eq!(
        Pod::wait_on(lab, "s1").wait_until("cat /tmp/index.html"),
        "s1"
    );
    server.sh("jq --version");

    // The operator has started again since Flux got the CA, and so has made Flux fetch again.
    lab.sh("kubectl -n cozy-system get pods -l app=cozystack-operator -o json | jq -e '.items[0].status.containerStatuses[0].restartCount > 0'
        kubectl -n cozy-system wait --for=condition=Ready ocirepository/cozystack-platform
        kubectl get clusterissuer selfsigned-cluster-issuer
        grep -q 'GET /v2/cozy/ghcr.io/cozystack/cozystack/cozystack-packages/blobs/.* 200 ' registry-443.log
        grep -q 'GET /v2/cozy/docker.io/library/busybox/blobs/.* 200 .*containerd' registry-443.log");
    watch.assert_nothing_left(&server);
}

fn mirror_settings(lab: &Lab) -> Value {
    let url = lab.mirror().url().replace(LAB_IP, "mirror.site.test");
    json!({
        "host": {"package_mirror": format!("{url}/site/debian"), "packages": ["jq"]},
        "bundle": {"url": format!("{url}/bundle")},
    })
}

#[test]
fn slow_kubeadm_installs_from_a_registry_with_a_private_ca_and_a_login() {
    let lab = Lab::new();
    let kubeadm = Kubeadm::start(&lab);
    let mut file = kubeadm.settings.clone();
    let control_plane = file["registries"]["mirrors"]["registry.k8s.io"][0].take();
    file["registries"] = json!({});
    let own = cluster(&lab, mirror_settings(&lab));
    file.as_object_mut()
        .unwrap()
        .extend(own.as_object().unwrap().clone());
    file["bundle"]["sources"]["registry.k8s.io"] = control_plane;
    // The control plane's images are those that the whole list has for this version of kubeadm.
    let excluded = std::mem::replace(&mut file["bundle"]["exclude_images"], json!([]));
    lab.cluster(&file.to_string());
    lab.sh("cozybake bundle --list-images |
        grep -E '^registry.k8s.io/(etcd:|pause:3.10.1|kube-[a-z-]+:v1.34|coredns/coredns:v1.12.1)' >own.txt");
    let lists = json!({"exclude_images": excluded, "image_lists": ["own.txt"]});
    merge(&mut file["bundle"], lists);
    lab.cluster(&file.to_string());
    lab.sh("cozybake bundle --images -o bundle");
    drop(kubeadm);
    lab.downloads().set(Fault::Down);

    let watch = Watch::start(&lab);
    let (_registry, printed) = push(&lab);
    merge(&mut file, printed);
    lab.cluster(&file.to_string());
    lab.publish("bundle", &lab.path("bundle"));
    let machine = lab.machine("s1").before("ln -sT /opt/lab/bin /usr/lib/cni");
    install(&lab, &watch, machine);
}

/// Without a bundle at the site, so that Helm has to pull the chart from that registry too.
#[test]
fn slow_k3s_and_helm_install_from_a_registry_with_a_private_ca_and_a_login() {
    let lab = Lab::new();
    let mut file = cluster(&lab, mirror_settings(&lab));
    lab.cluster(&file.to_string());
    lab.sh("cozybake bundle --images -o bundle");

    let watch = Watch::start(&lab);
    let (_registry, printed) = push(&lab);
    let any_other = json!({"registries": {"mirrors": {"*": ["https://registry.site.test"]}}});
    for change in [printed, any_other, json!({"bundle": null})] {
        merge(&mut file, change);
    }
    lab.cluster(&file.to_string());
    install(&lab, &watch, lab.machine("s1"));
    lab.sh("grep -q 'GET /v2/cozy/ghcr.io/cozystack/cozy-installer/blobs/.* 200 .*Helm' registry-443.log");
}

/// BusyBox, under an index that also has an entry for arm64. Gives a reference by its digest.
fn busybox_in_an_index(lab: &Lab) -> String {
    let digest = lab.sh(&format!(
        r#"api={}/v2/library/busybox/manifests kind=application/vnd.oci.image
        curl -fsS -H "Accept: $kind.manifest.v1+json" $api/lab >amd64
        jq '.annotations = {{of: "arm64"}}' amd64 >arm64
        put() {{ curl -fsS -X PUT -H "Content-Type: $kind.$2.v1+json" --data-binary @$1 $api/$1; }}
        put arm64 manifest
        for cpu in arm64 amd64; do
            echo "{{\"mediaType\": \"$kind.manifest.v1+json\", \"size\": $(stat -c %s $cpu), \"digest\": \"sha256:$(sha256sum $cpu | cut -c -64)\",
                \"platform\": {{\"os\": \"linux\", \"architecture\": \"$cpu\"}}}}"
        done | jq -s "{{schemaVersion: 2, mediaType: \"$kind.index.v1+json\", manifests: .}}" >both
        put both index; sha256sum both | cut -c -64"#,
        lab.registry().url()
    ));
    format!("docker.io/library/busybox:both@sha256:{digest}")
}

fn pod(name: &str, image: &str, policy: &str) -> String {
    let container =
        json!({"name": "a", "image": image, "imagePullPolicy": policy, "args": ["sleep", "1d"]});
    let spec = json!({"nodeName": "s1", "hostNetwork": true, "containers": [container]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}).to_string()
}

/// The emulated server is spared the platform, so its pods are on the host's network.
#[test]
fn slow_a_node_with_the_images_baked_in_runs_pods_with_no_registry() {
    let lab = Lab::new();
    let by_index = busybox_in_an_index(&lab);
    let by_tag = ContainerImage::Busybox.reference();
    lab.write("index.yaml", pod("index", &by_index, "IfNotPresent"));
    lab.write("always.yaml", pod("always", by_tag, "Always"));
    let mut file = cluster(
        &lab,
        json!({
            "registries": {"baked": true, "fallback": false},
            "host": {"package_mirror": "none"},
            "bundle": {"path": "bundle.tar"},
        }),
    );
    let images = file["bundle"]["images"].as_array_mut().unwrap();
    images.push(by_index.clone().into());
    lab.cluster(&file.to_string());
    lab.sh("cozybake bundle --images -o bundle.tar; cozybake check --offline; cozybake kubeconfig -o kubeconfig");
    for service in [lab.registry(), lab.downloads()] {
        service.set(Fault::Down);
    }
    let base = Image::debian12().disk();
    lab.sh(&format!(
        "{} --format raw -o node.raw; qemu-img convert -O qcow2 node.raw node.qcow2; rm node.raw",
        bake_command(&base.to_string_lossy())
    ));
    let manifest = fs::read_to_string(lab.path("node.raw.manifest")).unwrap();
    assert!(
        manifest.contains(&format!("\ncontainer {by_index} ")),
        "{manifest}"
    );
    lab.mirror().set(Fault::Down);

    let hardware = Hardware {
        boot_disk: BootDisk::File(lab.path("node.qcow2")),
        qemu_args: vec!["-smp".into(), "2".into()],
        ..Hardware::default()
    };
    let server = lab.machine("s1").ip(SERVER).vm(hardware);
    let server = server.before("systemctl mask cozybake@platform").start();
    server.wait_console("k3s done");
    lab.wait_until("kubectl apply -f index.yaml -f always.yaml");
    lab.wait_until("kubectl wait --for=condition=Ready pod/index pod/always");
    let digest = by_index.split_once('@').unwrap().1;
    lab.sh(&format!(
        "kubectl get pod index -o 'jsonpath={{.spec.containers[0].image}}' | grep -q {digest}"
    ));

    // As the kubelet's garbage collection would.
    lab.sh("kubectl delete pod index always --grace-period 1");
    server.sh(
        "ctr='/opt/lab/bin/ctr -a /run/k3s/containerd/containerd.sock -n k8s.io images'
        id=$($ctr ls | awk '/busybox/ {print $3}' | sort -u)
        $ctr rm --sync $($ctr ls | grep -F \"$id\" | cut -d' ' -f1)
        ! $ctr ls | grep busybox",
    );
    lab.sh("kubectl apply -f index.yaml");
    lab.wait_until("kubectl wait --for=condition=Ready pod/index");
}
