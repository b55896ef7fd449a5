//! The provider's own command that starts one machine on its file. What only the user knows is a
//! shell variable. Names, addresses and disks are checked, so they need no quoting.

use serde_json::json;

use super::slots::{self, Slots};
use super::{SYSTEM_DISK_GB, floating_addresses};
use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::features::host::cloud_disks::{aws_device, oci_unit};
use crate::pipeline::NodeFiles;

/// As in the Terraform modules.
const DATA_DISK_GB: u32 = 256;

/// Nothing, where machines do not start from a command.
pub fn command(cluster: &Cluster, machine: &Machine, rendered: &NodeFiles) -> Option<String> {
    let provider = cluster.config.provider;
    let spell = match provider {
        Provider::Generic | Provider::Metal => return None,
        Provider::Aws => aws,
        Provider::Oci => oci,
        Provider::Gcp => gcp,
        Provider::Azure => azure,
        Provider::Hetzner => hetzner,
        Provider::Digitalocean => digitalocean,
        Provider::Openstack => openstack,
        Provider::Proxmox => proxmox,
        Provider::Vmware => vmware,
        Provider::Kubevirt => kubevirt,
    };
    let assigned = slots::assign(provider, machine, &Slots::new());
    Some(spell(&Launch {
        cluster,
        machine,
        rendered,
        name: &machine.name,
        file: format!("out/{}/{}", machine.name, rendered.main.0),
        slots: assigned.expect("no two checked disks share a slot").slots,
    }))
}

struct Launch<'a> {
    cluster: &'a Cluster,
    machine: &'a Machine,
    rendered: &'a NodeFiles,
    name: &'a str,
    file: String,
    slots: Slots,
}

impl Launch<'_> {
    fn address(&self, flag: &str) -> String {
        let ip = self.machine.ip;
        ip.map_or(String::new(), |ip| format!("{flag}{ip}"))
    }

    /// Keys in the cluster file reach the machine in its user-data.
    fn key<'t>(&self, flag: &'t str) -> &'t str {
        only_if(self.cluster.config.ssh_authorized_keys.is_empty(), flag)
    }

    /// The text for each data disk, given its slot and its name.
    fn each_disk(&self, text: impl Fn(usize, &str) -> String) -> String {
        let disks = slots::taken(&self.slots);
        disks.map(|(slot, disk)| text(slot, disk)).collect()
    }

    fn volume(&self, slot: usize) -> String {
        slots::volume_name(&self.undotted(), slot)
    }

    fn undotted(&self) -> String {
        self.name.replace('.', "-")
    }

    fn floating(&self) -> Vec<String> {
        floating_addresses(self.cluster, self.machine)
    }

    fn has_network(&self) -> bool {
        let mut files = self.rendered.seed_files.iter();
        files.any(|(file, _)| *file == "network-config")
    }

    fn is_ignition(&self) -> bool {
        self.machine.profile.format == Format::Ignition
    }
}

fn only_if(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn aws(launch @ Launch { name, file, .. }: &Launch) -> String {
    let address = launch.address(" --private-ip-address ");
    let key = launch.key(" --key-name \"$KEY_NAME\"");
    let payload_url = launch.cluster.config.payload.url.as_ref();
    let role = only_if(
        payload_url.is_some_and(|url| url.is_s3()),
        " --iam-instance-profile \"Name=$INSTANCE_PROFILE\"",
    );
    let disks = launch.each_disk(|slot, _| {
        format!(
            " 'DeviceName={},Ebs={{VolumeSize={DATA_DISK_GB},VolumeType=gp3,Encrypted=true,DeleteOnTermination=false}}'",
            aws_device(slot)
        )
    });
    // `file://` decodes by the locale, which only ASCII is sure to survive.
    let scheme = if launch.rendered.main.1.is_ascii() {
        "file"
    } else {
        "fileb"
    };
    format!(
        "aws ec2 run-instances --image-id \"$IMAGE\" --instance-type \"$TYPE\" --subnet-id \"$SUBNET\"{address} \
         --security-group-ids \"$SECURITY_GROUP\"{key}{role} \
         --block-device-mappings \"DeviceName=$ROOT_DEVICE,Ebs={{VolumeSize={SYSTEM_DISK_GB}}}\"{disks} \
         --metadata-options HttpTokens=required,HttpPutResponseHopLimit=1 \
         --tag-specifications 'ResourceType=instance,Tags=[{{Key=Name,Value={name}}}]' --user-data {scheme}://{file}"
    )
}

fn oci(launch @ Launch { name, file, .. }: &Launch) -> String {
    let address = launch.address(" --private-ip ");
    let key = launch.key(" --ssh-authorized-keys-file \"$KEY_FILE\"");
    let forwarding = only_if(
        !launch.floating().is_empty(),
        " --skip-source-dest-check true",
    );
    let attachment = |(slot, disk): (usize, &str)| {
        let mut attachment = json!({
            "type": "paravirtualized",
            "launchCreateVolumeDetails": {
                "volumeCreationType": "ATTRIBUTES",
                "displayName": launch.volume(slot),
                "sizeInGBs": DATA_DISK_GB,
            },
        });
        if oci_unit(disk).is_some() {
            attachment["device"] = json!(disk);
        }
        attachment
    };
    let attachments: Vec<_> = slots::taken(&launch.slots).map(attachment).collect();
    let disks = if attachments.is_empty() {
        String::new()
    } else {
        format!(" --launch-volume-attachments '{}'", json!(attachments))
    };
    format!(
        "oci compute instance launch --display-name {name} --compartment-id \"$COMPARTMENT\" \
         --availability-domain \"$DOMAIN\" --image-id \"$IMAGE\" --shape \"$SHAPE\" --shape-config \"$SHAPE_CONFIG\" \
         --subnet-id \"$SUBNET\"{address}{forwarding} --nsg-ids \"[\\\"$SECURITY_GROUP\\\"]\"{key} \
         --boot-volume-size-in-gbs {SYSTEM_DISK_GB}{disks} --user-data-file {file}"
    )
}

fn gcp(launch @ Launch { file, .. }: &Launch) -> String {
    let (name, address) = (launch.undotted(), launch.address(" --private-network-ip "));
    let key = launch.key(" --metadata \"ssh-keys=$USER:$(cat \"$KEY_FILE\")\"");
    let forwarding = only_if(!launch.floating().is_empty(), " --can-ip-forward");
    let disks = launch.each_disk(|slot, disk| {
        let volume = launch.volume(slot);
        let device = disk.strip_prefix("/dev/disk/by-id/google-");
        format!(
            " --create-disk name={volume},size={DATA_DISK_GB}GB,auto-delete=no,device-name={}",
            device.unwrap_or(&volume)
        )
    });
    format!(
        "gcloud compute instances create {name} --image \"$IMAGE\" --machine-type \"$TYPE\" \
         --subnet \"$SUBNET\"{address}{forwarding} --tags \"$FIREWALL_TAG\"{key} \
         --boot-disk-size {SYSTEM_DISK_GB}GB{disks} --metadata-from-file user-data={file}"
    )
}

/// Azure makes no machine without a key or a password.
fn azure(launch @ Launch { file, .. }: &Launch) -> String {
    let (name, address) = (launch.undotted(), launch.address(" --private-ip-address "));
    let flag = only_if(!launch.slots.is_empty(), " --data-disk-sizes-gb");
    let sizes = launch.each_disk(|_, _| format!(" {DATA_DISK_GB}"));
    format!(
        "az vm create --name {name} --resource-group \"$GROUP\" --image \"$IMAGE\" --size \"$SIZE\" \
         --subnet \"$SUBNET\"{address} --nsg \"$SECURITY_GROUP\" --ssh-key-values \"$KEY_FILE\" \
         --os-disk-size-gb {SYSTEM_DISK_GB}{flag}{sizes} --custom-data {file}"
    )
}

/// `create` cannot choose the address. Without a key, Hetzner mails a password for root.
fn hetzner(launch @ Launch { name, file, .. }: &Launch) -> String {
    let address = launch.address(" --ip ");
    let make_volumes = launch.each_disk(|slot, _| {
        format!(
            "hcloud volume create --name {} --size {DATA_DISK_GB} --location \"$LOCATION\" && ",
            launch.volume(slot)
        )
    });
    let volumes = launch.each_disk(|slot, _| format!(" --volume {}", launch.volume(slot)));
    format!(
        "{make_volumes}hcloud server create --name {name} --image \"$IMAGE\" --type \"$TYPE\" --location \"$LOCATION\" \
         --firewall \"$FIREWALL\" --ssh-key \"$KEY_NAME\"{volumes} --start-after-create=false \
         --user-data-from-file {file} && hcloud server attach-to-network --network \"$NETWORK\"{address} {name} && \
         hcloud server poweron {name}"
    )
}

/// Without a key, DigitalOcean mails a password for root.
fn digitalocean(launch @ Launch { name, file, .. }: &Launch) -> String {
    let make_volumes = launch.each_disk(|slot, disk| {
        let named = disk.strip_prefix("/dev/disk/by-id/scsi-0DO_Volume_");
        format!(
            "volume_{slot}=$(doctl compute volume create {} --region \"$REGION\" --size {DATA_DISK_GB}GiB \
             --format ID --no-header) && ",
            named.unwrap_or(&launch.volume(slot))
        )
    });
    let volumes = launch.each_disk(|slot, _| format!(" --volumes \"$volume_{slot}\""));
    format!(
        "{make_volumes}doctl compute droplet create {name} --image \"$IMAGE\" --size \"$SIZE\" --region \"$REGION\" \
         --vpc-uuid \"$VPC\" --tag-names \"$FIREWALL_TAG\" --ssh-keys \"$KEY_ID\"{volumes} --user-data-file {file}"
    )
}

fn openstack(launch @ Launch { name, file, .. }: &Launch) -> String {
    let key = launch.key(" --key-name \"$KEY_NAME\"");
    let disks = launch.each_disk(|_, _| {
        format!(
            " --block-device source_type=blank,destination_type=volume,volume_size={DATA_DISK_GB},delete_on_termination=false"
        )
    });
    let allowed: String = launch
        .floating()
        .iter()
        .map(|address| format!(" --allowed-address ip-address={address}"))
        .collect();
    // Only a port that is made beforehand can let a machine answer for other addresses.
    let (make_port, network) = if allowed.is_empty() {
        let address = launch.address(",v4-fixed-ip=");
        let flags =
            format!("--nic \"net-id=$NETWORK{address}\" --security-group \"$SECURITY_GROUP\"");
        (String::new(), flags)
    } else {
        let address = launch.address(" --fixed-ip ip-address=");
        let make_port = format!(
            "port=$(openstack port create --network \"$NETWORK\"{address} \
             --security-group \"$SECURITY_GROUP\"{allowed} --format value --column id {name}) && "
        );
        (make_port, "--port \"$port\"".into())
    };
    format!(
        "{make_port}openstack server create --image \"$IMAGE\" --flavor \"$FLAVOR\" {network}{key}{disks} \
         --config-drive true --user-data {file} {name}"
    )
}

fn proxmox(launch @ Launch { name, .. }: &Launch) -> String {
    let id = if launch.cluster.machines.len() == 1 {
        "\"$VMID\"".into()
    } else {
        format!("\"$VMID_{}\"", name.to_uppercase().replace(['-', '.'], "_"))
    };
    let main_key = if launch.is_ignition() {
        "vendor"
    } else {
        "user"
    };
    let mut parts = vec![(main_key, launch.rendered.main.0)];
    if launch.has_network() {
        parts.push(("network", "network-config"));
    }
    let copies: String = parts
        .iter()
        .map(|(_, file)| format!("cp out/{name}/{file} /var/lib/vz/snippets/{name}-{file} && "))
        .collect();
    let snippets: Vec<_> = parts
        .iter()
        .map(|(key, file)| format!("{key}=local:snippets/{name}-{file}"))
        .collect();
    // `qm set` would put a new disk in the place of one that is there.
    let disks = launch.each_disk(|_, disk| match proxmox_drive(disk) {
        Some(drive) => format!(
            " && {{ qm config {id} | grep -q ^{drive}: || qm set {id} --{drive} \"$STORAGE:{DATA_DISK_GB}\"; }}"
        ),
        None => String::new(),
    });
    // Cozystack needs x86-64-v2, and nested virtualisation for its tenants' machines.
    format!(
        "{copies}qm set {id} --cpu host --cicustom {}{disks}",
        snippets.join(",")
    )
}

/// Nothing for a disk that is named by its ID, which the machine has already.
fn proxmox_drive(disk: &str) -> Option<String> {
    let disk = disk.strip_prefix("/dev/")?;
    match *disk.as_bytes() {
        [b's', b'd', letter @ b'a'..=b'z'] => Some(format!("scsi{}", letter - b'a')),
        [b'v', b'd', letter @ b'a'..=b'p'] => Some(format!("virtio{}", letter - b'a')),
        _ => None,
    }
}

fn vmware(launch @ Launch { name, file, .. }: &Launch) -> String {
    let key = if launch.is_ignition() {
        "guestinfo.ignition.config.data"
    } else {
        "guestinfo.userdata"
    };
    let disks = launch.each_disk(|slot, _| {
        format!(
            " && govc vm.disk.create -vm {name} -name {name}/{} -size {DATA_DISK_GB}G",
            launch.volume(slot)
        )
    });
    // Read from a file, so that no process list shows it.
    format!(
        "govc vm.change -vm {name} -e {key}.encoding=base64 -f {key}=<(base64 <{file} | tr -d '\\n'){disks}"
    )
}

/// The VirtualMachine is the user's to write.
fn kubevirt(launch @ Launch { name, file, .. }: &Launch) -> String {
    let mut command = format!("kubectl create secret generic {name} --from-file=userdata={file}");
    if launch.has_network() {
        command += &format!(" --from-file=networkdata=out/{name}/network-config");
    }
    if !launch.slots.is_empty() {
        command += " # its VirtualMachine needs a blank volume for each of";
        command += &launch.each_disk(|_, disk| format!(" {disk}"));
    }
    command
}
