# The region and the credentials come from the environment, as for the AWS CLI.

terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

locals {
  instances    = local.nodes
  is_public    = local.makes_network || var.public_addresses
  device_names = [for letter in split("", "fghijklmnopqrstuvwxyz") : "/dev/sd${letter}"]
  addresses = {
    for name, instance in aws_instance.this :
    name => { private = instance.private_ip, public = try(coalesce(local.nodes[name].public_ip, instance.public_ip), null) }
  }
}

resource "aws_instance" "this" {
  for_each                    = local.instances
  ami                         = each.value.image
  instance_type               = each.value.type
  subnet_id                   = each.value.subnet_id
  private_ip                  = each.value.ip
  associate_public_ip_address = local.is_public
  vpc_security_group_ids      = [for name in each.value.security_groups : aws_security_group.this[name].id]
  source_dest_check           = length(each.value.floating) == 0
{% if bucket %}
  user_data_base64            = local.user_data_base64[each.key]
  iam_instance_profile        = local.instance_profiles[each.value.role]
{% else %}
  user_data_base64            = sensitive(filebase64(each.value.user_data))
{% endif %}
  tags                        = merge(var.tags, { Name = each.key, Cluster = local.cluster.name })
  key_name                    = var.key_pair

  # With one hop, the token for reading user-data does not reach a pod.
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  root_block_device {
    volume_type = "gp3"
    volume_size = var.system_disk_gb
    encrypted   = true
    tags        = var.tags
  }

  # These count at first boot only. To rebuild a machine with them: apply -replace='aws_instance.this["NAME"]'
  lifecycle {
    ignore_changes = [ami, key_name, user_data, user_data_base64, associate_public_ip_address, subnet_id]

    postcondition {
      condition     = self.subnet_id == each.value.subnet_id
      error_message = "Moving ${each.key} to another subnet would destroy its system disk. Undo the change, or add -replace='aws_instance.this[\"${each.key}\"]'."
    }
  }
}

# A node's `public_ip` is an Elastic IP that you have allocated.
data "aws_eip" "given" {
  for_each  = { for name, node in local.cluster.nodes : name => node.public_ip if node.public_ip != null }
  public_ip = each.value
}

resource "aws_eip_association" "this" {
  for_each            = data.aws_eip.given
  allocation_id       = each.value.id
  instance_id         = aws_instance.this[each.key].id
  allow_reassociation = false
  depends_on          = [aws_internet_gateway.this]
}

resource "aws_ebs_volume" "data" {
  for_each          = local.volumes
  availability_zone = aws_instance.this[each.value.instance].availability_zone
  type              = "gp3"
  size              = var.data_disk_gb
  encrypted         = true
  tags              = merge(var.tags, { Name = each.key, Cluster = local.cluster.name })

  # While a machine is rebuilt its zone is unknown, which would replace the volume too.
  lifecycle {
    ignore_changes = [availability_zone]
  }
}

resource "aws_volume_attachment" "data" {
  for_each                       = local.volumes
  volume_id                      = aws_ebs_volume.data[each.key].id
  instance_id                    = aws_instance.this[each.value.instance].id
  device_name                    = local.device_names[each.value.index]
  stop_instance_before_detaching = true
}

resource "terraform_data" "slots" {
  for_each = local.instances
  input    = [for path in each.value.data_disks : path != null]
}

# Starts an instance again that was stopped to detach a volume. One that you have stopped stays so.
resource "aws_ec2_instance_state" "started" {
  for_each    = local.instances
  instance_id = aws_instance.this[each.key].id
  state       = "running"
  depends_on  = [aws_volume_attachment.data]

  lifecycle {
    ignore_changes       = [state]
    replace_triggered_by = [terraform_data.slots[each.key]]
  }
}
