# Two replicas on PostgreSQL, behind an Ingress whose certificate cert-manager issues.
#
#   kubectl create secret generic shop --from-file=token=SHOP_TOKEN_FILE
#   kubectl create secret generic tools-db --from-literal=uri=postgres://USER:PASSWORD@HOST/DATABASE
#   gatewright token --output agent.token && gatewright keys --output ring.keys
#   kubectl create secret generic tools-mcp --from-file=agent=agent.token --from-file=keys=ring.keys
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata:
  name: tools
spec:
  targets:
    - name: shop
      openapi: {url: "http://shop:8000/openapi.json"}
      baseUrl: http://shop:8000
      credential:
        secretKeyRef: {name: shop, key: token}
  writes: {mode: planned}
  state:
    postgres:
      secretKeyRef: {name: tools-db, key: uri}
  keys:
    secretKeyRef: {name: tools-mcp, key: keys}
  auth:
    tokens:
      - name: agent
        access: write
        secretKeyRef: {name: tools-mcp, key: agent}
  replicas: 2
  expose:
    host: mcp.example.com
    ingress:
      className: traefik
      tlsSecretName: tools-tls
      annotations:
        cert-manager.io/cluster-issuer: letsencrypt
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
  networkPolicy:
    from:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: traefik}
    metricsFrom:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: monitoring}
  serviceMonitor: {}
  tracing:
    endpoint: http://collector.monitoring:4318
