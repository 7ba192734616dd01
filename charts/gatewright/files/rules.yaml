groups:
  - name: gatewright
    rules:
      - alert: GatewrightGatewayNotReady
        expr: max by (gateway_namespace, gateway) (gatewright_operator_gateway_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway {{ $labels.gateway_namespace }}/{{ $labels.gateway }} is not ready.
          description: "`kubectl describe mcpgw -n {{ $labels.gateway_namespace }} {{ $labels.gateway }}` gives the cause."
      - alert: GatewrightTargetDown
        expr: max by (namespace, job, target) (gatewright_target_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No pod of {{ $labels.job }} can use the target {{ $labels.target }}.
          description: The gateway's Degraded condition gives the cause.
      - alert: GatewrightCallsFailing
        # An agent's own mistakes are no reason to wake anyone.
        expr: |
          sum by (namespace, job, target) (rate(gatewright_errors_total{code=~"upstream_unavailable|authentication_failed|tls_verification_failed|configuration_error"}[5m]))
            / sum by (namespace, job, target) (rate(gatewright_calls_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of the calls from {{ $labels.job }} to {{ $labels.target }} fail.
          description: The `code` label of gatewright_errors_total tells how.
      - alert: GatewrightReloadRefused
        expr: sum by (namespace, job) (increase(gatewright_reloads_total{outcome="refused"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A changed Secret or ConfigMap of {{ $labels.job }} does not load.
          description: Running pods keep the last good content, but a new pod would not start.
      - alert: GatewrightOperatorHasNoLeader
        expr: absent(gatewright_operator_leader == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica of the Gatewright operator leads.
          description: Gateways keep serving, but changes to them take no effect.
      - alert: GatewrightReconcilesFailing
        expr: sum(rate(gatewright_operator_reconciles_total{outcome="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The Gatewright operator's requests to the API server keep failing.
          description: The operator's log names the requests.
