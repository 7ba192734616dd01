apiVersion: v2
name: gatewright
description: The operator that serves OpenAPI descriptions as compact, safe MCP servers
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [mcp, openapi, gateway, operator]
annotations:
  artifacthub.io/license: Apache-2.0
  artifacthub.io/operator: "true"
