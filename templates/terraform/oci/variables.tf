variable "compartment_id" {
  description = "The OCID of the compartment."
  type        = string
}

variable "zone" {
  description = "One availability domain for all machines, which are otherwise spread, such as \"Uocm:EU-FRANKFURT-1-AD-1\"."
  type        = string
  default     = null
}

variable "machine_type" {
  description = "The shape."
  type        = string
  default     = "VM.Standard.E5.Flex"
}

variable "flex" {
  description = "The size of a flexible shape. On x86, an OCPU is two cores."
  type        = object({ ocpus = number, memory_gb = number })
  default     = { ocpus = 4, memory_gb = 32 }
}
