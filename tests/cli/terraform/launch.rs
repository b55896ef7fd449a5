//! The launch commands, run by bash with stand-ins that print their arguments.

use std::process::Command;

use serde_json::Value;

use crate::common::{ED25519_KEY, Project, assert_has};

/// Each call that the commands make, with a variable's name for its value.
fn calls(provider: &str, disks: &str, more: &str) -> String {
    let project = Project::new(&format!(
        "distro: ubuntu2404\nprovider: {provider}\n{more}
nodes:
  - {{name: s-1, role: server, ip: 10.0.0.10, data_disks: [{disks}]}}
  - {{name: a, role: agent, ip: 10.0.0.20}}"
    ));
    project.ok("render --all -o out");
    let check = project.ok("check");
    let (_, commands) = check.split_once("cozybake render --all -o out\n").unwrap();
    assert_has(commands, &["out/s-1/user-data", "out/a/user-data"]);
    let stand_ins = r#"for tool in aws oci gcloud az hcloud doctl openstack qm govc kubectl cp; do
        eval "$tool() { echo $tool \"\$*\" >&3; echo ID; }"
    done; exec 3>&1 >/dev/null"#;
    let variables = commands.split('$').skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .filter(|name| !name.is_empty())
    });
    let output = Command::new("bash")
        .args(["-euc", &format!("{stand_ins}\n{commands}")])
        .envs(variables.map(|name| (name, name)))
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{commands}\n{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_command_attaches_the_disks_the_firewall_and_a_key() {
    let cases: [(&str, &str, &[&str]); 9] = [
        (
            "aws",
            "/dev/sdg",
            &[
                " DeviceName=/dev/sdg,Ebs={VolumeSize=256,",
                "DeleteOnTermination=false",
                "--security-group-ids SECURITY_GROUP",
                "--key-name KEY_NAME",
            ],
        ),
        (
            "oci",
            "/dev/oracleoci/oraclevdb",
            &[
                r#"--nsg-ids ["SECURITY_GROUP"]"#,
                "--ssh-authorized-keys-file KEY_FILE",
            ],
        ),
        (
            "gcp",
            "google-fast",
            &[
                "--create-disk name=s-1-data-1,size=256GB,auto-delete=no,device-name=fast",
                "--tags FIREWALL_TAG",
                "ssh-keys=",
            ],
        ),
        (
            "azure",
            "/dev/disk/azure/scsi1/lun0, /dev/disk/azure/scsi1/lun1",
            &[
                "--data-disk-sizes-gb 256 256",
                "--nsg SECURITY_GROUP",
                "--ssh-key-values KEY_FILE",
            ],
        ),
        (
            "hetzner",
            "/dev/sdb",
            &[
                "hcloud volume create --name s-1-data-1 --size 256 --location LOCATION",
                "--volume s-1-data-1",
                "--firewall FIREWALL",
                "--ssh-key KEY_NAME",
            ],
        ),
        (
            "digitalocean",
            "scsi-0DO_Volume_fast",
            &[
                "doctl compute volume create fast ",
                "--volumes ID",
                "--tag-names FIREWALL_TAG",
                "--ssh-keys KEY_ID",
            ],
        ),
        (
            "openstack",
            "/dev/vdb",
            &[
                "--block-device source_type=blank,destination_type=volume,volume_size=256",
                "--security-group SECURITY_GROUP",
                "--key-name KEY_NAME",
            ],
        ),
        (
            "proxmox",
            "/dev/sdb, /dev/vdc",
            &[
                "qm set VMID_S_1 --scsi1 STORAGE:256",
                "qm set VMID_S_1 --virtio2 STORAGE:256",
                "qm set VMID_A --cpu host",
            ],
        ),
        (
            "vmware",
            "/dev/sdb",
            &["govc vm.disk.create -vm s-1 -name s-1/s-1-data-1 -size 256G"],
        ),
    ];
    for (provider, disks, parts) in cases {
        assert_has(&calls(provider, disks, ""), parts);
    }
    assert_has(&calls("kubevirt", "/dev/vdb", ""), &["create secret"]);
}

#[test]
fn oci_gets_its_volumes_as_json() {
    let calls = calls("oci", "/dev/oracleoci/oraclevdc", "");
    let (_, rest) = calls.split_once("--launch-volume-attachments ").unwrap();
    let volumes: Value = serde_json::from_str(rest.split(' ').next().unwrap()).unwrap();
    assert_eq!(volumes[0]["device"], "/dev/oracleoci/oraclevdc");
    assert_eq!(volumes[0]["launchCreateVolumeDetails"]["sizeInGBs"], 256);
}

#[test]
fn with_keys_in_the_file_only_a_cloud_that_would_set_a_password_gets_another() {
    let keys = format!("ssh_authorized_keys: [{ED25519_KEY}]");
    for (provider, wants_key) in [("aws", false), ("oci", false), ("hetzner", true)] {
        assert_eq!(calls(provider, "", &keys).contains("KEY_"), wants_key);
    }
}

#[test]
fn openstack_lets_a_server_answer_for_the_floating_address() {
    let calls = calls("openstack", "", "api: {vip: 10.0.0.5}");
    assert_eq!(
        calls
            .matches("--allowed-address ip-address=10.0.0.5")
            .count(),
        1
    );
    assert_has(&calls, &["--port ID"]);
}
