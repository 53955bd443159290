# Example Prometheus rules. Check an edit with: promtool test rules monitoring/alerts_test.yaml
# They follow each cell's state, so A1 minimum durations and maintenance windows do not apply to them.
groups:
  - name: jamwatch-radio
    rules:
      - alert: CellJammed
        expr: max by (job, cell) (jamwatch_cell_trouble{state="jamming"})
        labels: {severity: critical}
        annotations:
          summary: Interference is the likeliest cause of trouble in cell {{ $labels.cell }}.
          description: GET /v1/incidents?open=true gives the direction, the evidence and the next thing to check.
      - alert: CellOutage
        expr: max by (job, cell) (jamwatch_cell_trouble{state="outage"})
        labels: {severity: critical}
        annotations:
          summary: The active UEs of cell {{ $labels.cell }} vanished together.
      - alert: CellsSilent
        expr: max by (job) (jamwatch_cells{state="no_data"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: No reports come from {{ $value }} of the cells, so a jammer there would not be seen.
      - alert: CellsLimited
        expr: max by (job) (jamwatch_cells{state="limited"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: In {{ $value }} of the cells, too few KPIs arrive to see most jammers.
  - name: jamwatch-service
    rules:
      - alert: JamwatchDown
        # Holds for any job name: a target that served these metrics within a day no longer does.
        expr: >-
          max by (job) (max_over_time(jamwatch_model_info[1d])) unless max by (job) (jamwatch_model_info)
          or max by (job) (up == 0 and on (job, instance) max_over_time(jamwatch_model_info[1d])) + 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: jamwatch does not answer, so its cells are not watched.
      - alert: JamwatchHasNoCells
        expr: sum by (job) (jamwatch_cells) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No cell has reported. `jamwatch doctor` names the broken link.
      - alert: JamwatchPartProblem
        expr: jamwatch_part_problem == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.part }} part has a problem. GET /v1/status gives the remedy.
      - alert: JamwatchDropsReports
        expr: rate(jamwatch_detection_dropped_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reports arrive faster than they are judged. Lengthen the period or add a shard.
      - alert: JamwatchCannotDecode
        expr: >-
          rate(jamwatch_detection_decode_errors_total[5m]) > 0.01 * rate(jamwatch_detection_messages_total[5m])
          or rate(jamwatch_feeds_decode_errors_total[5m]) > 0.01 * rate(jamwatch_feeds_messages_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of messages cannot be decoded. GET /v1/status names the node or feed.
      - alert: JamwatchSlow
        expr: histogram_quantile(0.99, rate(jamwatch_latency_seconds_bucket[5m])) > 1 or jamwatch_backlog_seconds > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One report in a hundred waits over a second for its verdict.
