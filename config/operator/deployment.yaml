apiVersion: apps/v1
kind: Deployment
metadata:
  name: agentrun-operator
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: agentrun
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: agentrun-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: agentrun-operator:0.1.0
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/agentrun, readOnly: true}
      volumes:
        - name: config
          configMap: {name: agentrun-operator}
