# Run with: promtool test rules alerts-test.yml
rule_files:
  - alerts.yml

evaluation_interval: 1m

tests:
  - name: a target is missing only if every exporter misses it
    interval: 1m
    input_series:
      - series: 'lltop_target_missing{target="a", instance="1"}'
        values: 1x20
      - series: 'lltop_target_missing{target="b", instance="1"}'
        values: 1x20
      - series: 'lltop_target_missing{target="b", instance="2"}'
        values: 0x20
    promql_expr_test:
      - expr: &firing count by (alertname, instance, jobid, server, target) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="LustreTargetMissing", target="a"}', value: 1}

  - name: an unhealthy server
    interval: 1m
    input_series:
      - series: 'lustre_health_healthy{server="oss1"}'
        values: 1 1 0x10
      - series: 'lustre_health_healthy{server="oss2"}'
        values: 1x12
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="LustreServerUnhealthy", server="oss1"}', value: 1}

  - name: a long recovery, and a usual one
    interval: 1m
    input_series:
      - series: 'lustre_recovering{target="a"}'
        values: 1x20
      - series: 'lustre_recovering{target="b"}'
        values: 1x5 0x15
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreRecoveryLong", target="a"}', value: 1}

  - name: a failover with an eviction fires, and ends by itself
    interval: 1m
    input_series:
      - series: 'lustre_failovers_total{fs="f", target="a"}'
        values: 0x4 1x30
      - series: 'lustre_evictions_total{fs="f", target="a"}'
        values: 0x4 3x30
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="LustreTargetFailedOver", target="a"}', value: 1}
          - {labels: '{alertname="LustreClientsEvicted"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: connections that a failover explains raise no alert of their own
    interval: 1m
    input_series:
      - series: 'lustre_failovers_total{fs="f", target="a"}'
        values: 0x4 1x30
      - series: 'lustre_dropped_connections_total{fs="f", target="m"}'
        values: 0x4 2x30
      - series: 'lustre_dropped_connections_total{fs="g", target="n"}'
        values: 0x4 1x30
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="LustreTargetFailedOver", target="a"}', value: 1}
          - {labels: '{alertname="LustreConnectionsDropped"}', value: 1}

  - name: fill leaves the reserve out, as lfs df does
    interval: 1m
    input_series:
      - series: 'lustre_capacity_bytes{target="a"}'
        values: 100x20
      - series: 'lustre_free_bytes{target="a"}'
        values: 12x20
      - series: 'lustre_available_bytes{target="a"}'
        values: 7x20
      - series: 'lustre_capacity_bytes{target="b"}'
        values: 100x20
      - series: 'lustre_free_bytes{target="b"}'
        values: 15x20
      - series: 'lustre_available_bytes{target="b"}'
        values: 10x20
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreTargetFull", target="a"}', value: 1}

  - name: inodes run low
    interval: 1m
    input_series:
      - series: 'lustre_inodes_maximum{target="a"}'
        values: 100x20
      - series: 'lustre_inodes_free{target="a"}'
        values: 5x20
      - series: 'lustre_inodes_maximum{target="b"}'
        values: 100x20
      - series: 'lustre_inodes_free{target="b"}'
        values: 20x20
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreInodesLow", target="a"}', value: 1}

  - name: a lasting finding fires once for all its targets, and a brief one never
    interval: 1m
    input_series:
      - series: 'lltop_finding{kind="metadata_storm", jobid="7", target="a"}'
        values: 1x20
      - series: 'lltop_finding{kind="metadata_storm", jobid="7", target="b"}'
        values: 1x20
      - series: 'lltop_finding{kind="small_io", jobid="8", target="a"}'
        values: 1x5 stale
      - series: 'lltop_finding{kind="slow_target", target="c"}'
        values: 1x20
      - series: 'lltop_finding{kind="slow_client", client="n1", target="c"}'
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="LustreLoadCulprit", jobid="7"}', value: 1}
          - {labels: '{alertname="LustreTargetSlow", target="c"}', value: 1}
          - {labels: '{alertname="LustreClientSlow"}', value: 1}

  - name: requests wait 200 ms on a busy server and on a nearly idle one
    interval: 1m
    input_series:
      - series: 'lustre_service_requests_total{server="oss1"}'
        values: 0+6000x20
      - series: 'lustre_service_wait_seconds_total{server="oss1"}'
        values: 0+1200x20
      - series: 'lustre_service_requests_total{server="oss2"}'
        values: 0+5x20
      - series: 'lustre_service_wait_seconds_total{server="oss2"}'
        values: 0+1x20
      - series: 'lustre_service_requests_total{server="oss3"}'
        values: 0+6000x20
      - series: 'lustre_service_wait_seconds_total{server="oss3"}'
        values: 0+6x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreRequestsQueue", server="oss1"}', value: 1}

  - name: a server that stays down, and one that comes back
    interval: 1m
    input_series:
      - series: 'lltop_server_up{server="oss1"}'
        values: 0x10
      - series: 'lltop_server_up{server="oss2"}'
        values: 0 0 1x8
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="LltopServerDown", server="oss1"}', value: 1}

  - name: an exporter is down under any job name, and other exporters are not ours
    interval: 1m
    input_series:
      - series: 'up{job="lltop", instance="1"}'
        values: 0x20
      - series: 'up{job="lustre", instance="2"}'
        values: 1 0x20
      - series: 'lltop_build_info{job="lustre", instance="2"}'
        values: 1 stale
      - series: 'up{job="node", instance="3"}'
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="LltopExporterDown", instance="1"}', value: 1}
          - {labels: '{alertname="LltopExporterDown", instance="2"}', value: 1}

  - name: a text file that nobody replaces
    interval: 1m
    input_series:
      - series: 'lltop_last_reading_timestamp_seconds{instance="1"}'
        values: 0x20
      - series: 'lltop_interval_seconds{instance="1"}'
        values: 30x20
      - series: 'lltop_last_reading_timestamp_seconds{instance="2"}'
        values: 0+60x20
      - series: 'lltop_interval_seconds{instance="2"}'
        values: 30x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="LltopMetricsStale", instance="1"}', value: 1}

  - name: lines are skipped all the time, or once
    interval: 1m
    input_series:
      - series: 'lltop_skipped_lines_total{server="oss1"}'
        values: 0+2x40
      - series: 'lltop_skipped_lines_total{server="oss2"}'
        values: 0 2x40
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="LltopSkipsLines", server="oss1"}', value: 1}

  - name: findings about growth, queues and dead servers, if they last
    interval: 1m
    input_series:
      - series: 'lltop_finding{kind="filling", target="a", user="7"}'
        values: 1x20
      - series: 'lltop_finding{kind="filling", target="b"}'
        values: 1x5 stale
      - series: 'lltop_finding{kind="queueing", server="oss1"}'
        values: 1x20
      - series: 'lltop_finding{kind="server_unreachable", server="oss2"}'
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="LustreServerUnreachable", server="oss2"}', value: 1}
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreServerUnreachable", server="oss2"}', value: 1}
          - {labels: '{alertname="LustreRequestsQueueUnexplained", server="oss1"}', value: 1}
          - {labels: '{alertname="LustreTargetFilling", target="a"}', value: 1}

  - name: a file system is full only if all its OSTs together are, and none is missing
    interval: 1m
    input_series:
      - series: 'lustre_capacity_bytes{fs="full", component="ost", target="a"}'
        values: 100x20
      - series: 'lustre_free_bytes{fs="full", component="ost", target="a"}'
        values: 5x20
      - series: 'lustre_available_bytes{fs="full", component="ost", target="a"}'
        values: 5x20
      - series: 'lustre_capacity_bytes{fs="half", component="ost", target="b"}'
        values: 100x20
      - series: 'lustre_free_bytes{fs="half", component="ost", target="b"}'
        values: 5x20
      - series: 'lustre_available_bytes{fs="half", component="ost", target="b"}'
        values: 5x20
      - series: 'lustre_capacity_bytes{fs="half", component="ost", target="c"}'
        values: 100x20
      - series: 'lustre_free_bytes{fs="half", component="ost", target="c"}'
        values: 95x20
      - series: 'lustre_available_bytes{fs="half", component="ost", target="c"}'
        values: 95x20
      - series: 'lustre_capacity_bytes{fs="partial", component="ost", target="d"}'
        values: 100x20
      - series: 'lustre_free_bytes{fs="partial", component="ost", target="d"}'
        values: 5x20
      - series: 'lustre_available_bytes{fs="partial", component="ost", target="d"}'
        values: 5x20
      - series: 'lltop_target_missing{fs="partial", component="ost", target="e"}'
        values: 1x20
    promql_expr_test:
      - expr: count by (alertname, fs) (ALERTS{alertstate="firing", alertname=~".*SystemFull"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="LustreFileSystemFull", fs="full"}', value: 1}

  - name: a disk with many slow I/Os, one with few, and one that is nearly idle
    interval: 1m
    input_series:
      - series: 'lustre_disk_io_duration_seconds_bucket{target="slow", le="1.024"}'
        values: 0+480x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="slow", le="2.048"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="slow", le="+Inf"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_count{target="slow"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="fine", le="1.024"}'
        values: 0+570x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="fine", le="2.048"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="fine", le="+Inf"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_count{target="fine"}'
        values: 0+600x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="idle", le="1.024"}'
        values: 0+0x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="idle", le="2.048"}'
        values: 0+6x30
      - series: 'lustre_disk_io_duration_seconds_bucket{target="idle", le="+Inf"}'
        values: 0+6x30
      - series: 'lustre_disk_io_duration_seconds_count{target="idle"}'
        values: 0+6x30
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="LustreDiskSlow", target="slow"}', value: 1}

  - name: usage that stays incomplete
    interval: 1m
    input_series:
      - series: 'lltop_usage_missing_targets{fs="f", owner="user"}'
        values: 2x70
      - series: 'lltop_usage_missing_targets{fs="g", owner="user"}'
        values: 1x30 0x40
    promql_expr_test:
      - expr: *firing
        eval_time: 59m
        exp_samples: []
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="LltopUsageIncomplete"}', value: 1}
