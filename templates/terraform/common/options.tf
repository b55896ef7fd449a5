variable "zones" {
  description = "The zones over which the subnets are spread, in the order of `subnets` in cluster.json. It takes the place of `zone`."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "tags" {
  description = "Tags for the machines, the volumes and the network, such as { team = \"platform\" }."
  type        = map(string)
  default     = null
}

locals {
  chosen_zones = length(var.zones) > 0 ? var.zones : compact([var.zone])
  usable_zones = length(local.chosen_zones) > 0 ? local.chosen_zones : local.default_zones

  # With more subnets than zones, the list starts again.
  spread_zones = {
    for index, range in local.cluster.subnets :
    range => length(local.usable_zones) > 0 ? element(local.usable_zones, index) : null
  }
}
