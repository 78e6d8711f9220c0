# Example Prometheus alert rules, for the metrics that `metrics_file` gives to node_exporter's textfile collector.
groups:
  - name: fabric-check
    rules:
      - alert: FabricCheckDrainedNode
        expr: increase(fabric_check_drains_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "fabric-check drained {{ $labels.instance }}; 'sinfo -R' gives the reason"

      - alert: FabricCheckRefusesOnManyNodes
        expr: avg(increase(fabric_check_verdicts_total{verdict="failed"}[15m]) > bool 0) > 0.2
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Jobs were refused on over a fifth of the nodes; check the switches and the subnet manager"

      - alert: FabricCheckPortLost
        expr: fabric_check_port_active == 0 and max_over_time(fabric_check_port_usable[1d]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}:{{ $labels.port }} of {{ $labels.instance }} was in use and is not Active"

      - alert: FabricCheckRailDegraded
        expr: fabric_check_port_degraded_since_seconds > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}:{{ $labels.port }} of {{ $labels.instance }} is degraded; 'fabric-check ticket' describes it"

      - alert: FabricCheckLinkDegraded
        expr: fabric_check_findings{code=~"link-(slow|narrow|flapping|errors)|pcie-degraded"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }}:{{ $labels.port }} of {{ $labels.instance }} has {{ $labels.code }}; run 'fabric-check node' there"

      - alert: FabricCheckCannotDecide
        expr: increase(fabric_check_verdicts_total{verdict="unknown"}[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Jobs on {{ $labels.instance }} run unchecked; run 'fabric-check doctor' there"

      # Only for nodes that run the health script.
      - alert: FabricCheckStale
        expr: time() - fabric_check_last_timestamp_seconds > 3600
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} has not been checked for an hour"
