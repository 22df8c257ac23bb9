# The operator's image. An empty tag means the chart's appVersion.
image:
  repository: agentrun-operator
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

runner:
  # The image of a run's pod: the runner and the agents.
  image:
    repository: agentrun-runner
    tag: ""
    pullPolicy: IfNotPresent
  # Secrets of these names are looked up in each run's namespace.
  imagePullSecrets: []
  # For runs that set no spec.pod.resources.
  resources:
    requests:
      cpu: 25m
      memory: 256Mi

sandbox:
  # auto:       unconfined where admission allows it, else restricted
  # unconfined: no seccomp or AppArmor profile on the pod, so that bubblewrap starts
  # localhost:  our seccomp profile, which lets bubblewrap start and passes Pod Security "restricted"
  # restricted: the container runtime's default, under which the runner uses Landlock
  podProfile: auto
  localhost:
    # Copy the profile to every node with a DaemonSet, which needs a hostPath volume.
    install: true
    kubeletDir: /var/lib/kubelet

# Dollars for a million tokens, added to the built-in prices:
#   my-model: {input: "3", output: "15", cacheRead: "0.3", cacheWrite: "3.75"}
prices: {}

# The way out of the cluster, for the model, the allowed hosts and git.
proxy:
  httpProxy: ""
  httpsProxy: ""
  noProxy: ""
# PEM certificates that runs trust besides the public ones: --set-file caBundle=ca.pem
caBundle: ""

# The only namespaces to watch and to have rights in. Empty means all.
namespaces: []

admissionPolicy:
  # Refuse runs without a templateRef in namespaces labelled agentrun.dev/require-template=true.
  enabled: false

rbac:
  # Add agentrun's kinds to the built-in view, edit and admin roles.
  aggregate: true

metrics:
  serviceMonitor:
    # Needs the Prometheus operator's CRD.
    enabled: false
    labels: {}

# The operator's own pod. One replica acts; any others stand by.
replicas: 1
logLevel: 0
extraArgs: []
resources:
  requests:
    cpu: 50m
    memory: 128Mi
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
