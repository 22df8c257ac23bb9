{{- if and (eq .Values.sandbox.podProfile "localhost") .Values.sandbox.localhost.install }}
{{- $name := printf "%s-seccomp" (include "agentrun.name" .) }}
{{- $profile := .Files.Get "files/seccomp-agentrun.json" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "agentrun.labels" . | nindent 4 }}
data:
  agentrun.json: | {{- $profile | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "agentrun.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: agentrun
      app.kubernetes.io/instance: {{ .Release.Name }}
      app.kubernetes.io/component: seccomp
  template:
    metadata:
      labels: *labels
      annotations:
        agentrun.dev/profile-checksum: {{ sha256sum $profile }}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      imagePullSecrets: {{- toYaml .Values.runner.imagePullSecrets | nindent 8 }}
      containers:
        - name: install
          image: {{ include "agentrun.runnerImage" . | quote }}
          imagePullPolicy: {{ .Values.runner.image.pullPolicy }}
          # The rename keeps the kubelet from reading half a file.
          command: [sh, -ec, "cp /profile/agentrun.json /seccomp/.agentrun.new; mv /seccomp/.agentrun.new /seccomp/agentrun.json; exec sleep infinity"]
          readinessProbe:
            exec: {command: [cmp, /profile/agentrun.json, /seccomp/agentrun.json]}
          resources:
            requests: {cpu: 1m, memory: 8Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: profile, mountPath: /profile}
            - {name: seccomp, mountPath: /seccomp}
      volumes:
        - name: profile
          configMap: {name: {{ $name }}}
        - name: seccomp
          hostPath: {path: {{ printf "%s/seccomp" .Values.sandbox.localhost.kubeletDir | quote }}, type: DirectoryOrCreate}
{{- end }}
