{{- if .Values.admissionPolicy.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "gatewright.uniqueName" . }}
  labels:
    {{- include "gatewright.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gatewright.dev]
        apiVersions: ["*"]
        resources: [mcpgateways]
        operations: [CREATE, UPDATE]
  matchConditions:
    # The garbage collector edits finalizers, and may read no Secrets.
    - name: changes-the-spec
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    - expression: authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      message: an McpGateway can send any Secret of its namespace to any address, so only those who may get Secrets there may write one
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "gatewright.uniqueName" . }}
  labels:
    {{- include "gatewright.labels" . | nindent 4 }}
spec:
  policyName: {{ include "gatewright.uniqueName" . }}
  validationActions: [Deny]
{{- end }}
