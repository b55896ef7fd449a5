# An autoscaling group for each agent group. New user-data reaches only the machines that start afterwards.

data "aws_ami" "group" {
  for_each           = local.cluster.groups
  include_deprecated = true

  filter {
    name   = "image-id"
    values = [var.images[each.value.distro]]
  }
}

resource "aws_launch_template" "group" {
  for_each      = local.groups
  name          = "${local.cluster.name}-${each.key}"
  image_id      = each.value.image
  instance_type = each.value.type
  key_name      = var.key_pair
  tags          = var.tags
{% if bucket %}
  user_data     = local.user_data_base64[each.key]

  iam_instance_profile {
    name = local.instance_profiles[each.value.role]
  }
{% else %}
  user_data     = sensitive(filebase64(each.value.user_data))
{% endif %}

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  network_interfaces {
    associate_public_ip_address = local.is_public
    security_groups             = [aws_security_group.this["nodes"].id]
    delete_on_termination       = true
  }

  dynamic "block_device_mappings" {
    for_each = merge(
      { (data.aws_ami.group[each.key].root_device_name) = var.system_disk_gb },
      { for index, path in each.value.data_disks : local.device_names[index] => var.data_disk_gb if path != null },
    )
    content {
      device_name = block_device_mappings.key
      ebs {
        volume_type           = "gp3"
        volume_size           = block_device_mappings.value
        encrypted             = true
        delete_on_termination = true
      }
    }
  }

  dynamic "tag_specifications" {
    for_each = var.tags == null ? ["instance"] : ["instance", "volume"]
    content {
      resource_type = tag_specifications.value
      tags          = merge(var.tags, { Name = each.key, Cluster = local.cluster.name })
    }
  }
}

resource "aws_autoscaling_group" "group" {
  for_each            = local.groups
  name                = "${local.cluster.name}-${each.key}"
  min_size            = local.group_sizes[each.key]
  max_size            = local.group_sizes[each.key]
  vpc_zone_identifier = [each.value.subnet_id]

  launch_template {
    id      = aws_launch_template.group[each.key].id
    version = aws_launch_template.group[each.key].latest_version
  }

  # The nodes take their fixed addresses first.
  depends_on = [aws_instance.this]

  # In another subnet, AWS would replace the group's machines one by one.
  lifecycle {
    ignore_changes = [vpc_zone_identifier]

    postcondition {
      condition     = contains(self.vpc_zone_identifier, each.value.subnet_id)
      error_message = "Moving ${each.key} to another subnet would destroy its machines and their volumes. Undo the change, or add -replace='aws_autoscaling_group.group[\"${each.key}\"]'."
    }
  }
}
