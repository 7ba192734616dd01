# For `promtool test rules`: which alerts fire after half an hour of these series.
rule_files: [../../charts/gatewright/files/rules.yaml]
tests:
  - name: an agent's own mistakes and a replica that stands by raise nothing
    interval: 1m
    input_series:
      - {series: 'gatewright_operator_leader{pod="a"}', values: 1+0x30}
      - {series: 'gatewright_operator_leader{pod="b"}', values: 0+0x30}
      - {series: 'gatewright_operator_gateway_ready{gateway="git"}', values: 1+0x30}
      - {series: 'gatewright_target_up{target="git"}', values: 1+0x30}
      - {series: 'gatewright_calls_total{target="git"}', values: 0+10x30}
      - {series: 'gatewright_errors_total{target="git",code="invalid_arguments"}', values: 0+9x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: gatewright_operator_leader, values: 0+0x30}
      - {series: 'gatewright_operator_reconciles_total{outcome="error"}', values: 0+1x30}
      - {series: 'gatewright_operator_gateway_ready{gateway="git"}', values: 0+0x30}
      - {series: 'gatewright_target_up{target="git"}', values: 0+0x30}
      - {series: 'gatewright_calls_total{target="git"}', values: 0+10x30}
      - {series: 'gatewright_errors_total{target="git",code="upstream_unavailable"}', values: 0+2x30}
      - {series: 'gatewright_reloads_total{outcome="refused"}', values: 0+0x24 1+0x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="GatewrightCallsFailing"}', value: 1}
          - {labels: '{alertname="GatewrightGatewayNotReady"}', value: 1}
          - {labels: '{alertname="GatewrightOperatorHasNoLeader"}', value: 1}
          - {labels: '{alertname="GatewrightReconcilesFailing"}', value: 1}
          - {labels: '{alertname="GatewrightReloadRefused"}', value: 1}
          - {labels: '{alertname="GatewrightTargetDown"}', value: 1}
