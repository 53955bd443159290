rule_files: [alerts.yaml]
tests:
  - name: two shards that report one jammed cell raise one alert
    interval: 1m
    input_series:
      - {series: 'jamwatch_cell_trouble{job="j", instance="a", cell="hall", state="jamming"}', values: "1x5"}
      - {series: 'jamwatch_cell_trouble{job="j", instance="b", cell="hall", state="jamming"}', values: "1x5"}
      - {series: 'jamwatch_cell_trouble{job="j", instance="a", cell="dock", state="suspect"}', values: "1x5"}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 1m
        exp_samples:
          - {labels: 'ALERTS{alertname="CellJammed", alertstate="firing", job="j", cell="hall", severity="critical"}', value: 1}
  - name: a target that vanishes is missed, and so is one shard of two
    interval: 1m
    input_series:
      - {series: 'jamwatch_model_info{job="gone", instance="a"}', values: "1 1 stale"}
      - {series: 'jamwatch_model_info{job="half", instance="a"}', values: "1x10"}
      - {series: 'jamwatch_model_info{job="half", instance="b"}', values: "1 1 stale"}
      - {series: 'up{job="half", instance="b"}', values: "1 1 0x8"}
      - {series: 'jamwatch_model_info{job="moved", instance="old"}', values: "1 1 stale"}
      - {series: 'jamwatch_model_info{job="moved", instance="new"}', values: "_ _ 1x8"}
      - {series: 'up{job="unrelated", instance="c"}', values: "0x10"}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 6m
        exp_samples:
          - {labels: 'ALERTS{alertname="JamwatchDown", alertstate="firing", job="gone", severity="critical"}', value: 1}
          - {labels: 'ALERTS{alertname="JamwatchDown", alertstate="firing", job="half", severity="critical"}', value: 1}
