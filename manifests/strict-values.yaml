# Values for a strict security review. Put your own after them: `-f manifests/strict-values.yaml -f values.yaml`.
# The bot then has no right that can run a command, start a pod or read a pod's spec.

kubeletAccess: direct
kubeletPods: false
podLookup: false
restarts:
  enabled: false

networkPolicy:
  enabled: true
  # With serviceMonitor.enabled, name your Prometheus here, so that no other can scrape the bot.
  from: []
  # A list in your own values replaces this one.
  egress:
    # Slack and the API server. Narrow this to your egress proxy, if you have one.
    - ports: [{ port: 443 }, { port: 6443 }]
    # The kubelets. Add your nodes' range under `to`.
    - ports: [{ port: 10250 }]
    # If you use a Redis of your own, or Prometheus:
    # - ports: [{ port: 6379 }, { port: 9090 }]
