# Values for a strict security review. Add them to your own: `-f values.yaml -f manifests/strict-values.yaml`.
# The bot then has no right that can run a command, start a pod or read a pod's spec.

kubeletAccess: direct
podLookup: false
restarts:
  enabled: false

networkPolicy:
  enabled: true
  egress:
    # Slack and the API server. Narrow this to your egress proxy, if you have one.
    - ports: [{ port: 443 }, { port: 6443 }]
    # The kubelets. Add your nodes' range under `to`.
    - ports: [{ port: 10250 }]
