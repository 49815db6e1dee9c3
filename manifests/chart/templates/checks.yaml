{{- /* Refuses values that are each valid and together would not work, or would not be safe. */ -}}
{{- $values := .Values }}
{{- if include "kubelet-check.runsPods" . }}
  {{- if or (has $values.restarts.namespace (list .Release.Namespace "default")) (hasPrefix "kube-" $values.restarts.namespace) }}
    {{- fail "restarts.namespace must be a namespace of its own: it allows privileged pods, and its policy refuses every pod but the bot's own." }}
  {{- end }}
  {{- if and $values.serveOwnCluster $values.restarts.policy.enabled (semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version) }}
    {{- fail "The policy that pins the bot's pods needs Kubernetes 1.30. Read docs/security.md before you set restarts.policy.enabled=false." }}
  {{- end }}
{{- end }}
{{- range $key := list "name" "instance" "component" }}
  {{- if hasKey $values.commonLabels (print "app.kubernetes.io/" $key) }}
    {{- fail (print "commonLabels cannot set app.kubernetes.io/" $key ", which selects the chart's pods.") }}
  {{- end }}
{{- end }}
{{- if $values.accessOnly }}
  {{- if not $values.serveOwnCluster }}
    {{- fail "accessOnly with serveOwnCluster=false would grant nothing. Drop one of them." }}
  {{- end }}
{{- else }}
  {{- if and $values.restarts.enabled (not $values.restarts.approvers) (not (contains "RESTART_APPROVERS" (toJson $values.config))) }}
    {{- fail "restarts.enabled needs restarts.approvers: Slack user ids (U…) or user-group ids (S…)." }}
  {{- end }}
  {{- if and (gt (int $values.replicas) 1) (eq $values.state.kind "volume") }}
    {{- fail "More than one replica needs shared state: set state.kind to valkey or redis." }}
  {{- end }}
  {{- if and $values.webhook.enabled (not (contains "ALERT_CHANNEL" (toJson (list $values.settings $values.config)))) }}
    {{- fail "webhook.enabled needs settings.ALERT_CHANNEL, where the answers go." }}
  {{- end }}
  {{- if and (eq $values.kubeletAccess "none") (not $values.existingSecret) }}
    {{- $secret := lookup "v1" "Secret" .Release.Namespace (include "kubelet-check.secretName" .) }}
    {{- if not (contains "PROMETHEUS_URL" (toJson (list $values.settings $values.secrets $values.config $values.extraEnv $secret.data))) }}
      {{- fail "kubeletAccess=none needs settings.PROMETHEUS_URL. If your Secret holds it, name that Secret in existingSecret." }}
    {{- end }}
  {{- end }}
  {{- if and $values.existingSecret $values.secrets }}
    {{- fail "Set existingSecret or secrets, not both." }}
  {{- end }}
  {{- if and $values.secrets (eq $values.state.kind "valkey") (not $values.secrets.REDIS_PASSWORD) }}
    {{- fail "The bundled Valkey needs secrets.REDIS_PASSWORD. `openssl rand -hex 24` makes one." }}
  {{- end }}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "kubelet-check.name" .) }}
    {{- $valkey := lookup "apps/v1" "Deployment" $.Release.Namespace (print .metadata.name "-valkey") }}
    {{- $before := $valkey | empty | ternary "redis" "valkey" }}
    {{- range .spec.template.spec.volumes }}
      {{- if eq .name "data" }}{{ $before = "volume" }}{{ end }}
    {{- end }}
    {{- if not (has $before (list $values.state.kind $values.state.abandon)) }}
      {{- fail (printf "state.kind=%s would start with an empty store: the histories, approvals and audit trail are in state.kind=%s. Keep that, or export the trail with `kubelet-check audit --json` and set state.abandon=%s." $values.state.kind $before $before) }}
    {{- end }}
  {{- end }}
  {{- if and $values.state.redis.url (ne $values.state.kind "redis") }}
    {{- fail "state.redis.url is used only with state.kind=redis." }}
  {{- end }}
  {{- if and (not $values.serveOwnCluster) (not (and $values.kubeconfig.existingSecret $values.config.clusters)) }}
    {{- fail "With serveOwnCluster=false, set kubeconfig.existingSecret and name its contexts under config.clusters." }}
  {{- end }}
  {{- if and $values.ingress.enabled $values.ingress.host $values.networkPolicy.enabled (not $values.networkPolicy.from) }}
    {{- fail "The network policy would shut Slack out: add the ingress controller to networkPolicy.from." }}
  {{- end }}
{{- end }}
