# Alerts on lltop's metrics. Each carries its runbook, so that the page says what to do.
groups:
  - name: lustre
    rules:
      - alert: LustreTargetMissing
        # After a move between two exporters, one misses the target and the other has it.
        expr: min by (fs, target) (lltop_target_missing) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No server reports {{ $labels.target }}
          runbook: >-
            Run `lltop map MOUNT` on a client. If the client is connected to the target, lltop
            cannot reach or was not given the server that holds it. If not, I/O to the target
            hangs: mount it on its server or on the failover partner. If the target was removed
            for good, restart the exporter.

      - alert: LustreServerUnhealthy
        expr: lustre_health_healthy == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Lustre on {{ $labels.server }} reports that it is not healthy
          runbook: >-
            Run `lltop doctor SERVER` and `lltop logs --nodes SERVER`. Look for an LBUG, a target
            that turned read-only, and disk errors. Save the kernel log before a reboot or a
            failover.

      - alert: LustreRecoveryLong
        expr: max by (fs, target) (lustre_recovering) == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.target }} has been in recovery for 15 minutes"
          runbook: >-
            Compare lustre_recovery_connected_clients with lustre_recovery_expected_clients. The
            timer starts only when the first client connects, so with none check the network and
            the failover NIDs. An MDT also waits for the other MDTs. Aborting recovery evicts the
            missing clients and loses their unwritten data.

      - alert: LustreTargetFailedOver
        expr: sum by (fs, target) (increase(lustre_failovers_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} moved to another server"
          runbook: >-
            If this was not planned, find the cause in the old server's kernel log with
            `lltop logs`. The new server carries more targets until they are moved back.

      - alert: LustreClientsEvicted
        expr: sum by (fs) (increase(lustre_evictions_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Targets of {{ $labels.fs }} evicted clients
          runbook: >-
            `lltop logs --nodes SERVERS` names the clients. One client on many targets is that
            client's fault; many clients on one target point to the server. Jobs on those clients
            may have lost unwritten data.

      - alert: LustreConnectionsDropped
        expr: >-
          sum by (fs) (increase(lustre_dropped_connections_total[15m])) > 0
          unless sum by (fs) (increase(lustre_failovers_total[20m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Targets of {{ $labels.fs }} dropped connections of servers or clients
          runbook: >-
            This is expected after a server has died or restarted. Otherwise clients may have
            been evicted: `lltop logs --nodes SERVERS` shows whose connections they were.

      - alert: LustreTargetFull
        expr: >-
          max by (fs, target) (
            (lustre_capacity_bytes - lustre_free_bytes)
            / (lustre_capacity_bytes - lustre_free_bytes + lustre_available_bytes)
          ) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} is {{ $value | humanizePercentage }} full"
          runbook: >-
            One full target fails writes to every file that has a stripe on it. Run
            `lltop usage --filter target=TARGET MOUNT` to see who owns the space, and
            `lltop --by job --filter target=TARGET MOUNT` to see who writes there. Find large
            files with `lfs find MOUNT --type f --ost TARGET_UUID --size +1G`, and move one with
            `lfs migrate --non-block FILE`, which refuses a file that is in use.

      - alert: LustreTargetFilling
        expr: max by (target) (lltop_finding{kind="filling"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.target "Many targets" }} will be full within a day at the present rate
          runbook: >-
            Run `lltop usage -s growth --duration 1m MOUNT` to see whose data grows, and
            `lltop why MOUNT` for the time that is left and the jobs that write. Ask the owner
            whether the growth will stop.

      - alert: LustreFileSystemFull
        # Without one of its OSTs, the sum would describe only a part of the file system.
        expr: >-
          sum by (fs) (max by (fs, target) (lustre_capacity_bytes{component="ost"} - lustre_free_bytes))
          / sum by (fs) (max by (fs, target) (
            lustre_capacity_bytes{component="ost"} - lustre_free_bytes + lustre_available_bytes
          )) > 0.9
          unless on (fs) min by (fs, target) (lltop_target_missing{component="ost"}) == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.fs }} is {{ $value | humanizePercentage }} full"
          runbook: >-
            Moving files between OSTs will not help. Run `lltop usage MOUNT`, also with
            `--by project`, to find the largest owners, and have data deleted or archived.

      - alert: LustreInodesLow
        expr: max by (fs, target) (1 - lustre_inodes_free / lustre_inodes_maximum) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} has used {{ $value | humanizePercentage }} of its inodes"
          runbook: >-
            Run `lltop --by user --filter op=mknod MOUNT` to see who creates files now, and
            `lltop usage -s files MOUNT` to see who owns them. Have them deleted or packed into
            archives.

      - alert: LustreLoadCulprit
        expr: >-
          max by (kind, client, jobid, user) (
            lltop_finding{kind=~"metadata_storm|bandwidth_hog|small_io|hot_target|lock_fight"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.kind }}{{ with $labels.jobid }}, job {{ . }}{{ end }}{{ with $labels.user }},
            user {{ . }}{{ end }}{{ with $labels.client }}, client {{ . }}{{ end }}
          runbook: >-
            This load slows other users. Run `lltop why MOUNT` for the evidence, the affected jobs
            and the next step. Talk to the job's owner before you stop it.

      - alert: LustreTargetSlow
        expr: max by (target) (lltop_finding{kind="slow_target"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} is slow, and its load does not explain that"
          runbook: >-
            Suspect the storage: a rebuild, a failing disk, a cache that turned off. Run
            `lltop why MOUNT` for the server and device, and look at the array.

      - alert: LustreDiskSlow
        # The bounds of the buckets are powers of two in milliseconds.
        expr: >-
          histogram_quantile(0.9,
            sum by (fs, target, le) (rate(lustre_disk_io_duration_seconds_bucket[5m]))
          ) > 1.024
          and sum by (fs, target) (rate(lustre_disk_io_duration_seconds_count[5m])) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One in ten disk I/Os of {{ $labels.target }} takes more than a second
          runbook: >-
            Run `lltop why MOUNT`. It tells an overload from failing storage. Compare the targets
            with `lltop -s disk-w MOUNT`, and the devices with `lltop nodes SERVER --show disk`.

      - alert: LustreClientSlow
        expr: max by (client) (lltop_finding{kind="slow_client"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.client }} is slow on every target, while other clients are not"
          runbook: >-
            Check that client's link for errors or a low speed with `lltop nodes CLIENT --show net,ib`.
            The servers need no change.

      - alert: LustreRequestsQueue
        expr: >-
          sum by (server, service) (rate(lustre_service_wait_seconds_total[5m]))
          / (sum by (server, service) (rate(lustre_service_requests_total[5m])) > 1)
          > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Requests to {{ $labels.service }} on {{ $labels.server }} wait
            {{ $value | humanizeDuration }} for a thread
          runbook: >-
            Run `lltop why MOUNT`. It tells an overload, whose jobs it names, from slow storage and
            from too few threads.

      - alert: LustreRequestsQueueUnexplained
        expr: max by (server) (lltop_finding{kind="queueing"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Requests queue on {{ or $labels.server "many servers" }}, and no job is the cause
          runbook: >-
            Run `lltop why MOUNT`. Compare THREADS with MAX THR in `lltop --by server MOUNT`, and
            look for stalled threads with `lltop logs --nodes SERVER`.

      - alert: LustreServerUnreachable
        expr: max by (server) (lltop_finding{kind="server_unreachable"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: No response from {{ or $labels.server "many servers" }}
          runbook: >-
            Run `lltop why MOUNT` to see whether its targets have moved to the failover partner.
            Check the server's console and network. I/O to a target that no server has will hang.

  - name: lltop
    rules:
      - alert: LltopServerDown
        expr: lltop_server_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: lltop cannot read {{ $labels.server }}
          runbook: >-
            `journalctl -u 'lltop*'` gives the cause: the host, ssh, sudo or lctl. Until it is
            fixed, every sum lacks this server's traffic.

      - alert: LltopExporterDown
        # The second part finds an exporter under any job name, for a day.
        expr: >-
          up{job="lltop"} == 0
          or (up == 0 and on (job, instance) last_over_time(lltop_build_info[1d]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape lltop at {{ $labels.instance }}
          runbook: >-
            Run `systemctl status 'lltop*'`. It listens on loopback unless --listen or `listen` says
            otherwise. No other Lustre alert can fire for its servers meanwhile.

      - alert: LltopMetricsStale
        expr: time() - lltop_last_reading_timestamp_seconds > 5 * lltop_interval_seconds + 120
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: lltop's metrics at {{ $labels.instance }} are old
          runbook: >-
            With --textfile, the exporter has stopped or cannot write, and node_exporter serves
            its last file: see `journalctl -u 'lltop*'`. Otherwise compare the two machines'
            clocks, then restart the exporter.

      - alert: LltopUsageIncomplete
        expr: max by (fs) (lltop_usage_missing_targets) > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: The usage by owner of {{ $labels.fs }} lacks {{ $value }} targets
          runbook: >-
            The metrics by owner are absent meanwhile. `lltop usage MOUNT` names the targets and
            the cause. Try it also with `--by group` and `--by project`. One exporter must read all
            servers of the file system.

      - alert: LltopSkipsLines
        expr: rate(lltop_skipped_lines_total[10m]) > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: lltop keeps skipping lines from {{ $labels.server }}
          runbook: >-
            The server prints something that lltop cannot read, as may happen after an upgrade, so
            its figures may be low. Save the output of the command that `lltop --dry-run SERVER`
            shows, and report it with the Lustre version.
