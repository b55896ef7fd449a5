variable "ssh_public_key" {
  description = "A public key for SSH, as OCI has no key pairs. It reaches only machines that are made afterwards."
  type        = string
  default     = null
}

locals {
  key_metadata  = var.ssh_public_key == null ? {} : { ssh_authorized_keys = var.ssh_public_key }
  default_zones = sort(flatten(data.oci_identity_availability_domains.all[*].availability_domains[*].name))
}

data "oci_identity_availability_domains" "all" {
  count          = length(local.chosen_zones) == 0 ? 1 : 0
  compartment_id = var.compartment_id
}

output "zones" {
  description = "The zone that each instance is in."
  value       = { for name, instance in oci_core_instance.this : name => instance.availability_domain }
}
