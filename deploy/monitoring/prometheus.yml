# Prometheus in docker-compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: mekiki
    # A service's name resolves to each of its containers, so this follows --scale.
    dns_sd_configs:
      - names: [api, cpu-worker, gpu-worker]
        type: A
        port: 7681
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: role
