apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "agentrun.name" . }}-operator
  namespace: {{ .Release.Namespace }}
  labels: {{- include "agentrun.labels" . | nindent 4 }}
data:
  config.yaml: | {{- include "agentrun.config" . | nindent 4 }}
