global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: tamiz-worker
    # Compose gives a service's name an address for each replica.
    dns_sd_configs: [{ names: [worker], type: A, port: 9464 }]
