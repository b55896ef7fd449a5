# The region and the credentials come from the DEFAULT profile of ~/.oci/config, as for the OCI CLI.

terraform {
  required_version = ">= 1.5"
  required_providers {
    oci = { source = "oracle/oci", version = ">= 6.0" }
  }
}

locals {
  reserved_addresses = { for name, node in local.cluster.nodes : name => node.public_ip if node.public_ip != null }
  addresses = {
    for name, instance in oci_core_instance.this :
    name => { private = instance.private_ip, public = try(coalesce(local.instances[name].public_ip, instance.public_ip), null) }
  }
}

resource "oci_core_instance" "this" {
  for_each            = local.instances
  compartment_id      = var.compartment_id
  availability_domain = each.value.zone
  display_name        = each.key
  shape               = each.value.type
{% if bucket %}
  metadata            = merge(local.key_metadata, { user_data = local.user_data_base64[each.value.name] })
{% else %}
  metadata            = merge(local.key_metadata, { user_data = sensitive(filebase64(each.value.user_data)) })
{% endif %}
  freeform_tags       = var.tags

  dynamic "shape_config" {
    for_each = endswith(each.value.type, ".Flex") ? [1] : []
    content {
      ocpus         = var.flex.ocpus
      memory_in_gbs = var.flex.memory_gb
    }
  }

  source_details {
    source_type             = "image"
    source_id               = each.value.image
    boot_volume_size_in_gbs = var.system_disk_gb
  }

  create_vnic_details {
    subnet_id              = each.value.subnet_id
    private_ip             = each.value.ip
    assign_public_ip       = each.value.public_ip == null && (local.makes_network || var.public_addresses)
    nsg_ids                = [for name in each.value.security_groups : oci_core_network_security_group.this[name].id]
    skip_source_dest_check = length(each.value.floating) > 0
  }

  instance_options {
    are_legacy_imds_endpoints_disabled = true
  }

  # These count at first boot only. To rebuild a machine with them: apply -replace='oci_core_instance.this["NAME"]'
  lifecycle {
    ignore_changes = [
      metadata, source_details[0].source_id, availability_domain,
      create_vnic_details[0].assign_public_ip, create_vnic_details[0].subnet_id,
    ]

    postcondition {
      condition     = lower(self.availability_domain) == lower(each.value.zone)
      error_message = "Moving ${each.key} to another zone would destroy its system disk. Undo the change, or add -replace='oci_core_instance.this[\"${each.key}\"]'."
    }

    postcondition {
      condition     = self.create_vnic_details[0].subnet_id == each.value.subnet_id
      error_message = "Moving ${each.key} to another subnet would destroy its system disk. Undo the change, or add -replace='oci_core_instance.this[\"${each.key}\"]'."
    }
  }
}

# A node's `public_ip` is a reserved public IP of yours. The provider can attach only one that it would also
# delete, so the OCI CLI does it.
data "oci_core_public_ip" "given" {
  for_each   = local.reserved_addresses
  ip_address = each.value
}

data "oci_core_private_ips" "behind" {
  for_each   = local.reserved_addresses
  subnet_id  = local.nodes[each.key].subnet_id
  ip_address = oci_core_instance.this[each.key].private_ip
}

resource "terraform_data" "public_ip" {
  for_each         = local.reserved_addresses
  triggers_replace = [each.value, oci_core_instance.this[each.key].id]

  provisioner "local-exec" {
    command = "oci network public-ip update --public-ip-id ${data.oci_core_public_ip.given[each.key].id} --private-ip-id ${data.oci_core_private_ips.behind[each.key].private_ips[0].id}"
  }
}

resource "oci_core_volume" "data" {
  for_each            = local.volumes
  compartment_id      = var.compartment_id
  availability_domain = local.instances[each.value.instance].zone
  display_name        = each.key
  size_in_gbs         = var.data_disk_gb
  freeform_tags       = var.tags

  # Moving a volume would replace it with an empty one.
  lifecycle {
    ignore_changes = [availability_domain]

    postcondition {
      condition     = lower(self.availability_domain) == lower(local.instances[each.value.instance].zone)
      error_message = "Moving ${each.key} to another zone would destroy its data. Undo the change, or add -replace='oci_core_volume.data[\"${each.key}\"]'."
    }
  }
}

resource "oci_core_volume_attachment" "data" {
  for_each        = local.volumes
  attachment_type = "paravirtualized"
  volume_id       = oci_core_volume.data[each.key].id
  instance_id     = oci_core_instance.this[each.value.instance].id
  device          = startswith(each.value.path, "/dev/oracleoci/") ? each.value.path : null

  # Another name would detach the volume from the running machine.
  lifecycle {
    ignore_changes = [device]
  }
}
