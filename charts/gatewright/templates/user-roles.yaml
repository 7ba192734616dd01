{{- /* Kubernetes' own `edit` role may read Secrets already, so gateways give its holders nothing new. */}}
{{- if not .Values.watchNamespaces }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gatewright.uniqueName" . }}.view
  labels:
    {{- include "gatewright.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gatewright.dev]
    resources: [mcpgateways]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gatewright.uniqueName" . }}.edit
  labels:
    {{- include "gatewright.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [gatewright.dev]
    resources: [mcpgateways, mcpgateways/scale]
    verbs: [get, create, update, patch, delete, deletecollection]
{{- end }}
