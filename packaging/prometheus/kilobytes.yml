# Sizes under the names that dashboards for DDN's and GSI's exporters ask for.
groups:
  - name: lustre-kilobytes
    rules:
      - record: lustre_capacity_kilobytes
        expr: lustre_capacity_bytes / 1024
      - record: lustre_free_kilobytes
        expr: lustre_free_bytes / 1024
      - record: lustre_available_kilobytes
        expr: lustre_available_bytes / 1024
