# An example. Keep one of the three jobs: together they would count everything three times.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml
  - kilobytes.yml

scrape_configs:
  - job_name: lltop
    # For an exporter with --web.config.file:
    # scheme: https
    # tls_config: {ca_file: lltop-ca.crt}
    # basic_auth: {username: prometheus, password_file: lltop-password}
    static_configs:
      # Add the `listen` address of each further unit lltop@NAME.
      - targets: ["127.0.0.1:9723"]

  # For the dashboards of GSI's lustre_exporter. Run lltop with --per-target.
  - job_name: lustre-gsi
    static_configs:
      - targets: ["127.0.0.1:9723"]
        labels:
          group: lustre
    metric_relabel_configs:
      - source_labels: [server]
        regex: (?:.*@)?(.+)
        target_label: instance
        replacement: $1:9169

  # For dashboards made for DDN's lustrefs-exporter. Run lltop with --per-target.
  - job_name: lustre-ddn
    static_configs:
      - targets: ["127.0.0.1:9723"]
    metric_relabel_configs:
      - source_labels: [server]
        regex: (?:.*@)?(.+)
        target_label: instance
        replacement: $1:32221
      - source_labels: [__name__]
        regex: lustre_(read|write)_(bytes|samples)_total
        target_label: operation
        replacement: $1
      - source_labels: [__name__]
        regex: lustre_job_(read|write)_(bytes|samples)_total
        target_label: operation
        replacement: ${1}_bytes
