# Read-only access to a Gitea's repositories and issues, from inside the cluster.
#
#   kubectl create secret generic gitea --from-file=token=GITEA_TOKEN_FILE
#   gatewright token --output agent.token
#   kubectl create secret generic git-mcp --from-file=agent=agent.token
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata:
  name: git
spec:
  targets:
    - name: git
      openapi: {url: "http://gitea:3000/swagger.v1.json"}
      baseUrl: http://gitea:3000
      credential:
        secretKeyRef: {name: gitea, key: token}
        header: Authorization
        prefix: "token "
  dispatchers:
    - name: code
      description: Repositories and their issues.
      include: ["GET /repos/search", "GET /repos/{owner}/{repo}", "GET /repos/{owner}/{repo}/issues/**"]
  auth:
    tokens:
      - name: agent
        secretKeyRef: {name: git-mcp, key: agent}
