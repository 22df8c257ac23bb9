image: agentrun-runner:0.1.0
imagePullPolicy: IfNotPresent
podProfile: auto
resources:
  requests: {cpu: 25m, memory: 256Mi}
