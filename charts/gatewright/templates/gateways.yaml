{{- /*
Helm cannot make an object in the same step as its CRD. So on a cluster that lacks the CRD, gateways
are made just after that step, marked as the release's own for the next upgrade to take over.
*/}}
{{- $first := and .Values.crd.install (not (.Capabilities.APIVersions.Has "gatewright.dev/v1alpha1/McpGateway")) }}
{{- range $name, $gateway := .Values.gateways }}
{{- $annotations := dict "helm.sh/resource-policy" "keep" }}
{{- if $first }}
{{- $_ := set $annotations "helm.sh/hook" "post-install,post-upgrade" }}
{{- $_ := set $annotations "meta.helm.sh/release-name" $.Release.Name }}
{{- $_ := set $annotations "meta.helm.sh/release-namespace" $.Release.Namespace }}
{{- end }}
---
apiVersion: gatewright.dev/v1alpha1
kind: McpGateway
metadata:
  name: {{ quote $name }}
  namespace: {{ $gateway.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (dict "app.kubernetes.io/managed-by" $.Release.Service) ($gateway.labels | default dict) | toYaml | nindent 4 }}
  annotations:
    {{- merge $annotations ($gateway.annotations | default dict) | toYaml | nindent 4 }}
spec:
  {{- toYaml $gateway.spec | nindent 2 }}
{{- end }}
