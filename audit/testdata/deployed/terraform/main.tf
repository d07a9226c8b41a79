variable "replicas" {
  default = 3
}

variable "password" {
  default = "example-secret"
}

locals {
  common = { "min.insync.replicas" = 2 }
  topics = {
    invoices = { replicas = var.replicas }
    metrics  = { replicas = 1 }
  }
}

resource "kafka_topic" "all" {
  for_each           = local.topics
  name               = each.key
  partitions         = 3
  replication_factor = each.value.replicas
  config             = merge(local.common, { "retention.ms" = "86400000" })
}
