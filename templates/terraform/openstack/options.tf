variable "key_pair" {
  description = "The name of a key pair, for SSH. It reaches only machines that are made afterwards."
  type        = string
  default     = null
}

locals {
  tag_list = var.tags == null ? null : [for key, value in var.tags : "${key}=${value}"]

  # Nova chooses, as a cloud may refuse to attach a volume from another zone.
  default_zones = []
}

output "zones" {
  description = "The zone that each instance is in."
  value       = { for name, instance in openstack_compute_instance_v2.this : name => instance.availability_zone }
}
