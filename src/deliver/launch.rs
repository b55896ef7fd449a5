//! The provider's own command that starts one machine on its file. What only the user knows is a
//! shell variable.

use std::path::Path;

use crate::catalog::profile::Format;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::features::payload;
use crate::pipeline::NodeFiles;
use crate::render::Form;

/// Cozystack asks for 50 GB and recommends 100; images default to far less.
pub const SYSTEM_DISK_GB: u32 = 100;

/// The names of the machines whose form is `Gzip`, given the form of each.
pub fn gzipped(cluster: &Cluster, forms: impl IntoIterator<Item = Form>) -> Vec<&str> {
    let gzipped = cluster
        .machines
        .iter()
        .zip(forms)
        .filter(|(_, form)| *form == Form::Gzip);
    gzipped.map(|(machine, _)| machine.name.as_str()).collect()
}

/// For whoever launches machines on files in the form `Gzip`. Empty if there are none.
pub fn gzip_note(provider: Provider, names: &[&str]) -> String {
    let whose = match names {
        [] => return String::new(),
        [name] => format!("`{name}`"),
        [name, others @ ..] => format!("`{name}` and {} more", others.len()),
    };
    let how = match provider {
        Provider::Aws => "use `--user-data fileb://FILE`",
        Provider::Oci => "use `--user-data-file FILE`",
        Provider::Openstack => "use `--user-data FILE`",
        _ => {
            "use `--user-data fileb://FILE` on AWS and `--user-data-file FILE` on OCI; elsewhere, name your `provider`"
        }
    };
    format!(
        "note: the user-data of {whose} is gzip, as text would not fit. Pass it as binary, never by pasting\n  hint: {how}\n"
    )
}

/// For whoever has written the nodes' files into `folder`. Empty if there is nothing to upload.
pub fn upload_note(cluster: &Cluster, folder: &Path) -> String {
    let Some(url) = &cluster.config.payload.url else {
        return String::new();
    };
    format!(
        "Before you launch, upload the files in {} to {url}/\n\
         Their names are credentials: let nobody list them, and delete each once its machines have booted.\n",
        folder.join(payload::FOLDER).display()
    )
}

/// Nothing, where machines do not start from a command. Names and addresses are checked, so they
/// need no quoting.
pub fn command(cluster: &Cluster, machine: &Machine, rendered: &NodeFiles) -> Option<String> {
    let needs_role = cluster
        .config
        .payload
        .url
        .as_ref()
        .is_some_and(|url| url.is_s3());
    let role = if needs_role {
        " --iam-instance-profile \"Name=$INSTANCE_PROFILE\""
    } else {
        ""
    };
    let (name, (file_name, bytes)) = (&machine.name, &rendered.main);
    let file = format!("out/{name}/{file_name}");
    let address = |flag: &str| machine.ip.map_or(String::new(), |ip| format!("{flag}{ip}"));
    let has_network = rendered
        .seed_files
        .iter()
        .any(|(file, _)| *file == "network-config");
    let is_ignition = machine.profile.format == Format::Ignition;
    let undotted = name.replace('.', "-");
    Some(match cluster.config.provider {
        Provider::Generic | Provider::Metal => return None,
        Provider::Aws => format!(
            "aws ec2 run-instances --image-id \"$IMAGE\" --instance-type \"$TYPE\" --subnet-id \"$SUBNET\"{} \
             --security-group-ids \"$SECURITY_GROUP\"{role} \
             --block-device-mappings \"DeviceName=$ROOT_DEVICE,Ebs={{VolumeSize={SYSTEM_DISK_GB}}}\" \
             --metadata-options HttpTokens=required,HttpPutResponseHopLimit=1 \
             --tag-specifications 'ResourceType=instance,Tags=[{{Key=Name,Value={name}}}]' --user-data {}://{file}",
            address(" --private-ip-address "),
            // `file://` decodes by the locale, which only ASCII is sure to survive.
            if bytes.is_ascii() { "file" } else { "fileb" },
        ),
        Provider::Oci => format!(
            "oci compute instance launch --display-name {name} --compartment-id \"$COMPARTMENT\" \
             --availability-domain \"$DOMAIN\" --image-id \"$IMAGE\" --shape \"$SHAPE\" --shape-config \"$SHAPE_CONFIG\" \
             --subnet-id \"$SUBNET\"{} --boot-volume-size-in-gbs {SYSTEM_DISK_GB} --user-data-file {file}",
            address(" --private-ip "),
        ),
        Provider::Gcp => format!(
            "gcloud compute instances create {undotted} --image \"$IMAGE\" --machine-type \"$TYPE\" --subnet \"$SUBNET\"{} \
             --boot-disk-size {SYSTEM_DISK_GB}GB --metadata-from-file user-data={file}",
            address(" --private-network-ip "),
        ),
        Provider::Azure => format!(
            "az vm create --name {undotted} --resource-group \"$GROUP\" --image \"$IMAGE\" --size \"$SIZE\" \
             --subnet \"$SUBNET\"{} --os-disk-size-gb {SYSTEM_DISK_GB} --custom-data {file}",
            address(" --private-ip-address "),
        ),
        // `create` cannot choose the address.
        Provider::Hetzner => format!(
            "hcloud server create --name {name} --image \"$IMAGE\" --type \"$TYPE\" --start-after-create=false \
             --user-data-from-file {file} && hcloud server attach-to-network --network \"$NETWORK\"{} {name} && \
             hcloud server poweron {name}",
            address(" --ip "),
        ),
        Provider::Digitalocean => format!(
            "doctl compute droplet create {name} --image \"$IMAGE\" --size \"$SIZE\" --region \"$REGION\" \
             --vpc-uuid \"$VPC\" --user-data-file {file}{}",
            address(" # DigitalOcean picks the address; this file waits for "),
        ),
        Provider::Openstack => format!(
            "openstack server create --image \"$IMAGE\" --flavor \"$FLAVOR\" --nic \"net-id=$NETWORK{}\" \
             --security-group \"$SECURITY_GROUP\" --config-drive true --user-data {file} {name}",
            address(",v4-fixed-ip="),
        ),
        Provider::Proxmox => {
            let main = (if is_ignition { "vendor" } else { "user" }, *file_name);
            let mut parts = vec![main];
            if has_network {
                parts.push(("network", "network-config"));
            }
            let copy = |(_, file): &(&str, &str)| {
                format!("cp out/{name}/{file} /var/lib/vz/snippets/{name}-{file} && ")
            };
            let snippets: Vec<_> = parts
                .iter()
                .map(|(key, file)| format!("{key}=local:snippets/{name}-{file}"))
                .collect();
            format!(
                "{}qm set \"$VMID\" --cicustom {}",
                parts.iter().map(copy).collect::<String>(),
                snippets.join(",")
            )
        }
        Provider::Vmware => {
            let key = if is_ignition {
                "guestinfo.ignition.config.data"
            } else {
                "guestinfo.userdata"
            };
            // Read from a file, so that no process list shows it.
            format!(
                "govc vm.change -vm {name} -e {key}.encoding=base64 -f {key}=<(base64 <{file} | tr -d '\\n')"
            )
        }
        Provider::Kubevirt => {
            let mut command =
                format!("kubectl create secret generic {name} --from-file=userdata={file}");
            if has_network {
                command += &format!(" --from-file=networkdata=out/{name}/network-config");
            }
            command
        }
    })
}
