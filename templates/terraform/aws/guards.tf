# An instance changes its type in place, unless the new type has another architecture.
data "aws_ec2_instance_type" "this" {
  for_each      = toset([for node in local.nodes : node.type])
  instance_type = each.key
}

locals {
  is_arm = { for name, node in local.nodes : name => contains(data.aws_ec2_instance_type.this[node.type].supported_architectures, "arm64") }
}

resource "terraform_data" "architecture" {
  for_each = local.cluster.nodes
  input    = local.is_arm[each.key]

  lifecycle {
    ignore_changes = [input]

    postcondition {
      condition     = self.input == local.is_arm[each.key]
      error_message = "A `machine_type` of another architecture would destroy the system disk of ${each.key}. Undo the change, or add -replace='terraform_data.architecture[\"${each.key}\"]'."
    }
  }
}
