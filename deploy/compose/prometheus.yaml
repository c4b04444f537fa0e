global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules/*.yaml]
scrape_configs:
  - job_name: latte-root
    static_configs:
      - targets: ["root:9464"]
  - job_name: latte-eng
    static_configs:
      - targets: ["eng:9464"]
