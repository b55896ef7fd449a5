# A variable must not destroy a machine by accident. Each record here keeps an earlier choice, and stops a plan that
# departs from it until you `-replace` the record. `prevent_destroy` would stop `destroy` too.

resource "terraform_data" "network" {
  input = local.makes_network

  lifecycle {
    ignore_changes = [input]

    postcondition {
      condition     = self.input == local.makes_network
      error_message = "Setting or removing `subnet_id` moves every machine to another network. Undo the change, or add -replace=terraform_data.network and a -replace for each machine."
    }
  }
}

# A group has a seat for each machine, and one more that is free. If the free seat was ever taken, the group shrinks.
locals {
  is_seat_taken = merge([
    for name, size in local.group_sizes : { for index in range(size + 1) : "${name}_${index + 1}" => index < size }
  ]...)
}

# When each seat was last taken or freed.
resource "terraform_data" "seat_change" {
  for_each         = local.is_seat_taken
  triggers_replace = each.value
  input            = plantimestamp()

  lifecycle {
    ignore_changes = [input]
  }
}

resource "terraform_data" "seat" {
  for_each = local.is_seat_taken
  input    = terraform_data.seat_change[each.key].input

  lifecycle {
    ignore_changes = [input]

    postcondition {
      condition     = each.value || self.input == terraform_data.seat_change[each.key].input
      error_message = "A smaller `group_sizes` destroys machines and their volumes. Undo the change, or add -replace='terraform_data.seat[\"${each.key}\"]'."
    }
  }
}
