variable "machine_type" {
  description = "The instance type. Tenants' virtual machines need one with hardware virtualisation, such as a .metal type."
  type        = string
  default     = "m6i.2xlarge"
}

variable "zone" {
  description = "One availability zone for all subnets that are made, which are otherwise spread. A subnet follows the first override among its machines."
  type        = string
  default     = null
}
