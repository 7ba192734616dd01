# One replica that may write, with its plans and journal in SQLite, and its description in a ConfigMap.
#
#   gzip -k openapi.json && kubectl create configmap shop-api --from-file=openapi.json.gz
#   kubectl create secret generic shop --from-file=token=SHOP_TOKEN_FILE
#   gatewright token --output agent.token
#   kubectl create secret generic shop-mcp --from-file=agent=agent.token
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata:
  name: shop-mcp
spec:
  targets:
    - name: shop
      openapi:
        configMapKeyRef: {name: shop-api, key: openapi.json.gz}
      baseUrl: http://shop:8000
      credential:
        secretKeyRef: {name: shop, key: token}
  writes: {mode: planned}
  state:
    volume: {size: 1Gi}
  auth:
    tokens:
      - name: agent
        access: write
        secretKeyRef: {name: shop-mcp, key: agent}
