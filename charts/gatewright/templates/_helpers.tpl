{{/* Ends in -operator, which leaves the release's own name free for a gateway. */}}
{{- define "gatewright.name" -}}
{{- $base := contains "gatewright" .Release.Name | ternary .Release.Name (printf "%s-gatewright" .Release.Name) -}}
{{- $base | trimSuffix "-operator" | trunc 54 | trimSuffix "-" }}-operator
{{- end }}

{{/* For objects outside the release's namespace, where two releases of one name could meet. */}}
{{- define "gatewright.uniqueName" -}}
{{ include "gatewright.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "gatewright.selector" -}}
app.kubernetes.io/name: gatewright
app.kubernetes.io/component: operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gatewright.labels" -}}
{{ include "gatewright.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of an object in the release's namespace. */}}
{{- define "gatewright.metadata" -}}
name: {{ include "gatewright.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "gatewright.labels" . | nindent 2 }}
{{- end }}

{{- define "gatewright.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}
