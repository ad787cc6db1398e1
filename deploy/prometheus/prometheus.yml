# For compose.yaml, where a service's name has one address for each replica.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: bookside-gateway
    dns_sd_configs: [{names: [gateway], type: A, port: 9100}]
  - job_name: bookside-embedder
    dns_sd_configs: [{names: [embedder], type: A, port: 9100}]
  - job_name: bookside-retriever
    dns_sd_configs: [{names: [retriever], type: A, port: 9100}]
  - job_name: bookside-answerer
    dns_sd_configs: [{names: [answerer], type: A, port: 9100}]
  - job_name: bookside-logger
    dns_sd_configs: [{names: [logger], type: A, port: 9100}]
