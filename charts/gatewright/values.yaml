# The image of the operator and of every gateway.
image:
  repository: localhost/gatewright
  # The chart's appVersion by default.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# As [{name: SECRET}]. Each must also exist in every namespace that holds gateways.
imagePullSecrets: []

# Replicas of the operator. One leads, and the others stand by.
replicas: 2

# Serve only these namespaces, with a Role in each. Empty serves the whole cluster.
watchNamespaces: []

# Listen on IPv6 as well as IPv4, in the operator and the gateways.
ipv6: false

crd:
  # Install and upgrade the CRD. Uninstalling keeps it, and with it all gateways.
  install: true

admissionPolicy:
  # Refuse an McpGateway from whoever may not read Secrets in its namespace. Without this, the right
  # to write one is the right to read them all.
  enabled: true

# The keys that gateways may set. A final `*` matches any ending. Mind that annotations can inject
# sidecars and proxy configuration.
allowed:
  podLabels: [app.kubernetes.io/part-of, environment, team]
  podAnnotations: [prometheus.io/*]
  routeLabels: [app.kubernetes.io/part-of, environment, team]
  routeAnnotations:
    - cert-manager.io/cluster-issuer
    - cert-manager.io/issuer
    - cert-manager.io/issuer-group
    - cert-manager.io/issuer-kind
    - nginx.ingress.kubernetes.io/proxy-body-size
    - nginx.ingress.kubernetes.io/proxy-read-timeout
    - traefik.ingress.kubernetes.io/router.entrypoints
    - traefik.ingress.kubernetes.io/router.tls

# Gateways by name, each with `spec` and optionally `namespace`, `labels` and `annotations`.
# Helm never deletes one: use `kubectl delete mcpgw`.
gateways: {}

monitoring:
  # Scrapes the operator. Needs the Prometheus Operator.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  # Alerts, as a PrometheusRule. Needs the Prometheus Operator.
  rules:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# The rest is for the operator's own pods.
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 256Mi}
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
