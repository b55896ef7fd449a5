variable "key_pair" {
  description = "The name of an EC2 key pair, for SSH. It reaches only machines that are made afterwards."
  type        = string
  default     = null
}

locals {
  finds_zones = length(local.chosen_zones) == 0 && length(local.new_subnets) > 1
  default_zones = local.finds_zones ? sort(setintersection(
    data.aws_availability_zones.ordinary[0].names,
    data.aws_ec2_instance_type_offerings.machine_type[0].locations,
  )) : []
}

# Without Local Zones and Wavelength Zones.
data "aws_availability_zones" "ordinary" {
  count = local.finds_zones ? 1 : 0
  state = "available"

  filter {
    name   = "zone-type"
    values = ["availability-zone"]
  }
}

data "aws_ec2_instance_type_offerings" "machine_type" {
  count         = local.finds_zones ? 1 : 0
  location_type = "availability-zone"

  filter {
    name   = "instance-type"
    values = [var.machine_type]
  }
}

output "zones" {
  description = "The zone that each instance is in."
  value       = { for name, instance in aws_instance.this : name => instance.availability_zone }
}
