{{- if .Values.admissionPolicy.enabled }}
{{- $name := printf "%s-require-template" (include "agentrun.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "agentrun.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # templateRef is immutable, and a run from before the label must stay cancellable.
      - {apiGroups: [agentrun.dev], apiVersions: ["*"], resources: [agentruns], operations: [CREATE]}
  validations:
    - expression: has(object.spec.templateRef)
      message: spec.templateRef is required in this namespace; kubectl get agentruntemplates lists the choices
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "agentrun.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        agentrun.dev/require-template: "true"
{{- end }}
