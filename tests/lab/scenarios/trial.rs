//! `cozybake try`, by a user who is not root, with Debian 12. k3s and Cozystack are stand-ins.
//! Emulated machines are spared the Platform Package, so their pods are on the host's network.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use cozybake_lab::{Background, ContainerImage, Image, Lab, accelerator, quote, require};

use crate::image::stock;

/// The user's home, with the cluster file and without its secrets.
struct Home {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Home {
    fn new(lab: &Lab, cluster: &str) -> Self {
        lab.cluster(&format!("distro: debian12\n{cluster}"));
        let folder = tempfile::tempdir_in("/var/tmp").unwrap();
        let path = folder.path().to_owned();
        lab.sh(&format!(
            r#"cp "$(command -v cozybake)" cozybake.yaml {0}; chown -R nobody {0}"#,
            path.display()
        ));
        Self {
            path,
            _folder: folder,
        }
    }

    /// With the simplest processor, which is emulated fastest.
    fn speed_up_emulation(&self) {
        let script = "#!/bin/bash\nexec /usr/bin/qemu-system-x86_64 \"${@/#max,*/qemu64}\"\n";
        let path = self.path.join("qemu-system-x86_64");
        fs::write(&path, script).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn start_try(&self, lab: &Lab, image: &Image, arguments: &str) -> Background {
        self.speed_up_emulation();
        let emulate = if accelerator() == "kvm" {
            ""
        } else {
            "--emulate"
        };
        let (home, image) = (self.path.display(), image.disk());
        let command = format!(
            r#"echo $$ >pid; cd {home}
            PATH={home}:$PATH HOME={home} exec setpriv --reuid nobody --regid nogroup --groups "$(stat -c %g /dev/kvm || echo 65534)" \
                ./cozybake try --image {} --memory 3 --disk 8 {emulate} {arguments}"#,
            image.display()
        );
        lab.spawn("try", &command)
    }

    #[track_caller]
    fn assert_nothing_is_left(&self, lab: &Lab) {
        let home = self.path.display();
        assert_eq!(
            lab.sh(&format!(
                "cd {home}; rm -f qemu-system-x86_64; find . ! -type d -o -name 'try-*' | sort | xargs"
            )),
            "./cozybake ./cozybake.yaml"
        );
        let processes = format!("find /proc/[0-9]*/cwd -maxdepth 0 -lname '{home}*' 2>/dev/null");
        assert_eq!(lab.try_sh(&processes).stdout, "");
        assert_eq!(lab.sh("ss -Hltn src 127.0.0.1:8443"), "");
    }
}

/// An emulated cluster takes longer than the lab's patience, which so counts for each new line.
fn wait_said(lab: &Lab, text: &str) -> String {
    let mut said = String::new();
    while !said.contains(text) {
        said = cozybake_lab::wait_for(text, || {
            let now = fs::read_to_string(lab.path("try.log")).unwrap();
            assert!(now.contains(text) || !now.contains("error: "), "{now}");
            require(now != said, &now).map(|()| now)
        });
    }
    said
}

#[test]
fn slow_one_machine_runs_a_pod_and_a_command() {
    let lab = Lab::new();
    let home = Home::new(&lab, "cozystack: {create_package: false}");
    let script =
        "kubectl -n cozy-system logs deployment/cozystack-operator; echo the command ends; exit 7";
    let run = home.start_try(
        &lab,
        &Image::debian12(),
        &format!("-- bash -c {}", quote(script)),
    );
    let said = wait_said(&lab, "the command ends");
    assert_eq!(run.wait(), 1);
    for part in [
        "server-1: host running",
        "1 registered",
        "using the API at https://192.168.207.100:6443",
    ] {
        assert!(said.contains(part), "`{part}` is not in:\n{said}");
    }
    home.assert_nothing_is_left(&lab);
}

const POD_ON_THE_AGENT: &str = "{apiVersion: v1, kind: Pod, metadata: {name: hello}, spec: {nodeName: a1,
  hostNetwork: true, containers: [{name: a, image: 'IMAGE', args: [sh, -c, 'echo hello from $(hostname); sleep 1d']}]}}";

#[test]
fn slow_two_machines_run_pods_until_ctrl_c_and_never_call_the_real_cluster() {
    let lab = Lab::new();
    let home = Home::new(
        &lab,
        "cozystack: {create_package: false}
api: {endpoint: '10.0.0.2:7443'}
backup: {s3: {endpoint: '10.0.0.2:7443', bucket: real}}
nodes: [{name: a1, role: agent, ip: 10.0.0.20}, {name: s1, role: server, ip: 10.0.0.10}]",
    );
    let rule = "iptables -A OUTPUT -p tcp -m multiport --dports 7443,6443,2380 -d 10.0.0.0/24";
    lab.sh(rule);
    let run = home.start_try(&lab, &Image::debian12(), "");
    let said = wait_said(&lab, "Ctrl-C removes everything.\n");
    let (_, rest) = said.split_once("export KUBECONFIG=").unwrap();
    lab.sh(&format!("cp {} kubeconfig", rest.lines().next().unwrap()));
    lab.sh("kubectl get nodes a1 s1");
    lab.write(
        "pod.yaml",
        POD_ON_THE_AGENT.replace("IMAGE", ContainerImage::Busybox.reference()),
    );
    lab.wait_until("kubectl apply -f pod.yaml");
    lab.wait_until("kubectl logs hello | grep 'hello from a1'");

    // The real admin gets nowhere.
    lab.write("more", "backup_access_key: a\nbackup_secret_key: b\n");
    let refused = lab.try_sh(
        "cat more >>cozybake.secrets.yaml
        cozybake wait --timeout 1 --server $(grep -o '127.0.0.1:[0-9]*' kubeconfig)",
    );
    assert!(refused.stderr.contains("another CA"), "{refused}");
    assert_eq!(lab.sh("iptables -nvxL OUTPUT | awk 'END {print $1}'"), "0");

    lab.sh("kill -INT $(<pid)");
    assert_eq!(run.wait(), 0);
    home.assert_nothing_is_left(&lab);
}

/// The stock image has an SSH server. With no mirror, its machines never get to Kubernetes.
#[test]
fn slow_two_machines_take_ssh_and_reach_each_other_and_ctrl_c_leaves_nothing() {
    let lab = Lab::new();
    let home = Home::new(
        &lab,
        "nodes: [{name: a1, role: agent}, {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/sdb]}]",
    );
    let run = home.start_try(&lab, &stock(), "");
    let said = wait_said(&lab, "a1: install running");
    let (_, rest) = said.split_once("To log in: ").unwrap();
    let ssh = rest.lines().next().unwrap().trim_end_matches(" s1");
    lab.wait_until(&format!(
        "{ssh} s1 'test -b /dev/disk/by-id/virtio-data0 &&
            systemd-run -q systemd-socket-activate -l 443 --accept --inetd /bin/hostname'"
    ));
    // The dashboard's port leads to the first server.
    assert_eq!(lab.wait_until("grep . </dev/tcp/127.0.0.1/8443"), "s1");
    let from_agent = format!("{ssh} a1 'grep . </dev/tcp/192.168.207.101/443'");
    assert_eq!(lab.wait_until(&from_agent), "s1");

    lab.sh("kill -INT $(<pid)");
    assert_eq!(run.wait(), 1);
    home.assert_nothing_is_left(&lab);
}
