# A gateway behind a Gateway of the Gateway API, for an API that has no description of its own.
#
#   gatewright token --output agent.token
#   kubectl create secret generic status-mcp --from-file=agent=agent.token
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata:
  name: status-mcp
spec:
  targets:
    - name: status
      baseUrl: http://status-page:8000
      openapi:
        inline:
          openapi: 3.1.0
          info: {title: Status page, version: "1"}
          paths:
            /incidents:
              get:
                summary: List open incidents
                responses:
                  "200": {description: The incidents}
  auth:
    tokens:
      - name: agent
        secretKeyRef: {name: status-mcp, key: agent}
  replicas: 2
  expose:
    host: status-mcp.example.com
    httpRoute:
      parentRefs:
        - {name: public, namespace: gateways, sectionName: https}
