image:
  # Required: where you pushed the image built from the Dockerfile.
  repository: ''
  # Without it: the chart's appVersion.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What people in Slack call the cluster that the bot runs in.
clusterName: main
# False for a bot that serves only other clusters. It then gets no rights here.
serveOwnCluster: true

# A Secret whose keys are settings: SLACK_BOT_TOKEN, SLACK_APP_TOKEN, REDIS_PASSWORD and so on.
# Without it: the Secret named like the Deployment.
existingSecret: ''
# Or the same keys here, for the chart to make that Secret. Helm keeps them with the release.
secrets: {}

# Settings from docs/settings.md, such as `ALERT_CHANNEL: C0123456789`.
settings: {}
# The content of the CONFIG_FILE: `clusters`, `channels` and `digests`.
config: {}

# `proxy` grants get on nodes/proxy, which amounts to exec on every node: see docs/security.md.
# The other two withhold it, and have no profiles. `direct` reads each kubelet at its own address,
# as a second service account that can only read. `none` needs PROMETHEUS_URL.
kubeletAccess: proxy
# With `direct`, also grants that account get on nodes/pods, which from Kubernetes 1.33 shows OOM kills
# and evicted pods. Every kubelet is sent its token, so root on one node could read every pod's spec.
kubeletPods: false

rbac:
  # False where someone else grants the rights. `kubelet-check doctor` lists those that are lacking.
  create: true

# Grants list on pods and events everywhere, so that a pod's name or address finds its node.
podLookup: false

# Answers Alertmanager's and Grafana's alerts: see docs/webhooks.md. Takes WEBHOOK_TOKEN from the
# Secret, and adds two rules to the prometheusRule.
webhook:
  enabled: false
  # The peers that the networkPolicy admits for it.
  from:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
      podSelector:
        matchLabels: { app.kubernetes.io/name: alertmanager }

inspection:
  # Lets `inspect` run an unprivileged pod that sees a node's processes: see docs/security.md.
  # It takes its namespace, image and policy from `restarts`, which may stay off.
  enabled: false

restarts:
  # While this and inspection.enabled are false, the bot can create nothing in this cluster.
  enabled: false
  # Slack user ids (U…) and user-group ids (S…).
  approvers: []
  # Holds the bot's pods on nodes and nothing else, since it allows privileged pods.
  namespace: kubelet-check-restarts
  createNamespace: true
  # Runs as root on the node, so name it by digest. It needs only nsenter.
  image: busybox:1.37.0@sha256:a7dbc319b1438115a207e11930dc4bb3e643dcb3ec0bdd694bb36cd8fad289ec
  # The systemd unit, where it is not `kubelet`.
  unit: ''
  priorityClassName: ''
  # Also allows restarts of containerd. The image then needs sh too.
  runtime: false
  # Pins the whole restart pod. Needs Kubernetes 1.30. Without it the bot is root on every node.
  policy:
    enabled: true
    # Units to allow besides the one above.
    extraUnits: []
    # Annotations that this cluster's own admission adds to every pod. OpenShift's are always allowed.
    allowedAnnotations: [openshift.io/scc]

state:
  # volume: SQLite, for one replica. valkey: a bundled Valkey. redis: your own Redis or Valkey.
  # The last two take REDIS_PASSWORD from the Secret.
  kind: volume
  # Another kind starts with an empty store, so an upgrade to one must name here the kind it leaves.
  abandon: ''
  # The volume of SQLite or of Valkey. It outlives the release. SQLite is not safe on NFS.
  volume:
    size: 2Gi
    storageClassName: ''
    existingClaim: ''
  valkey:
    image: valkey/valkey:9.0
    maxMemory: 384mb
    resources:
      requests: { cpu: 20m, memory: 64Mi }
      limits: { memory: 768Mi }
  redis:
    # Such as rediss://redis.example.org:6379/0. Without it: REDIS_URL from the Secret.
    url: ''
    # A Secret whose key ca.crt is the CA of Redis's certificate.
    caSecret: ''

# For other clusters: a Secret with a kubeconfig. Name its contexts under config.clusters.
kubeconfig:
  existingSecret: ''
  key: config
# These can copy a cloud's auth plugin to /plugins, a volume that they share with the bot.
initContainers: []
serviceAccount:
  annotations: {}

# For a cluster that a bot elsewhere serves: installs the rights and the policy, and no bot.
accessOnly: false
access:
  # RBAC subjects that get the rights too, such as the group that the bot's cloud role maps to.
  subjects: []
  # Makes the Secret NAME-token, with a token of the service account that never expires.
  createToken: false

# More than one needs state.kind valkey or redis, and brings a disruption budget.
replicas: 1
resources:
  requests: { cpu: 50m, memory: 256Mi }
  limits: { memory: 1Gi }
# Keeps the bot from being among the first pods evicted from a node that a kubelet has filled.
priorityClassName: ''
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# For every object and pod.
commonLabels: {}
podLabels: {}
podAnnotations: {}
# OpenShift picks the ids itself: set the three to null there.
podSecurityContext:
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
# For what is not a setting, such as HTTPS_PROXY or AWS_REGION.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Closes the bot's port, whose /metrics needs no token, and lets only the bot reach Valkey.
networkPolicy:
  enabled: true
  # Peers that may reach the bot's port, such as the ingress controller or a caller of the API. With
  # none, serviceMonitor.enabled admits the pods of the Prometheus Operator, in any namespace.
  from: []
  # Egress rules for the bot. With none, its egress stays open. With some, DNS and the bundled
  # Valkey are added.
  egress: []

serviceMonitor:
  enabled: false
  labels: {}
  interval: 60s
prometheusRule:
  enabled: false
  labels: {}

# For Slack's HTTP mode. It exposes /slack/events and nothing else.
ingress:
  enabled: false
  className: ''
  host: ''
  tlsSecret: ''
  annotations: {}
