kind: ConfigMap
---
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata: {name: home}
spec:
  targets:
    - name: shop
      openapi: {url: "http://shop:3000/openapi.json"}
      baseUrl: http://shop:3000
      credential: {secretKeyRef: {name: shop, key: token}, header: Authorization, prefix: "token "}
      exclude: ["* /admin/**"]
      directTools: ["GET /items"]
  dispatchers:
    - {name: stock, target: shop, description: Items and parts., resources: [items]}
  writes: {mode: planned, allowDestructive: false, maxBatch: 25, planTtl: 1h}
  limits: {resultBytes: 24000}
  auth:
    tokens: [{name: laptop, access: write, secretKeyRef: {name: home, key: laptop}}]
