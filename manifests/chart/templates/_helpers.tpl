{{/* Short enough to leave room for a suffix. */}}
{{- define "kubelet-check.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* A Deployment's selector can never change, so commonLabels are no part of any. */}}
{{- define "kubelet-check.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "kubelet-check.botSelector" -}}
{{ include "kubelet-check.selector" . }}
app.kubernetes.io/component: bot
{{- end -}}

{{- define "kubelet-check.valkeySelector" -}}
{{ include "kubelet-check.selector" . }}
app.kubernetes.io/component: valkey
{{- end -}}

{{- define "kubelet-check.labels" -}}
{{ include "kubelet-check.selector" . }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* Not empty if the chart grants rights in this cluster. */}}
{{- define "kubelet-check.grantsRights" -}}
{{- if and .Values.serveOwnCluster .Values.rbac.create }}true{{ end -}}
{{- end -}}

{{/* Not empty if inspection is on. `helm upgrade --reuse-values` brings no new defaults, so the key may be absent. */}}
{{- define "kubelet-check.inspects" -}}
{{- if (.Values.inspection).enabled }}true{{ end -}}
{{- end -}}

{{/* Not empty if the bot runs pods on nodes, in restarts.namespace. */}}
{{- define "kubelet-check.runsPods" -}}
{{- if or .Values.restarts.enabled (include "kubelet-check.inspects" .) }}true{{ end -}}
{{- end -}}

{{/* Not empty if the bot reads this cluster's kubelets as a second service account. */}}
{{- define "kubelet-check.hasReader" -}}
{{- if and .Values.serveOwnCluster (eq .Values.kubeletAccess "direct") }}true{{ end -}}
{{- end -}}

{{- define "kubelet-check.botLabels" -}}
{{ include "kubelet-check.labels" . }}
app.kubernetes.io/component: bot
{{- end -}}

{{- define "kubelet-check.valkeyLabels" -}}
{{ include "kubelet-check.labels" . }}
app.kubernetes.io/component: valkey
{{- end -}}

{{- define "kubelet-check.secretName" -}}
{{ .Values.existingSecret | default (include "kubelet-check.name" .) }}
{{- end -}}

{{/* SQLite and Valkey get different claims, so that a change of state.kind harms neither's data. */}}
{{- define "kubelet-check.claimName" -}}
{{ .Values.state.volume.existingClaim | default (printf "%s-%s" (include "kubelet-check.name" .) (eq .Values.state.kind "valkey" | ternary "valkey" "data")) }}
{{- end -}}

{{- define "kubelet-check.image" -}}
{{- $repository := required "Set image.repository to where you pushed the image: none is published. See docs/install.md." .Values.image.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end -}}

{{- define "kubelet-check.subjects" -}}
- kind: ServiceAccount
  name: {{ include "kubelet-check.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- with .Values.access.subjects }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* What the bot's pod and Valkey's have in common. */}}
{{- define "kubelet-check.podSpec" -}}
# A Service named redis would otherwise set REDIS_PORT and the like.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
  {{- range $key, $value := .Values.podSecurityContext }}
  {{- if not (kindIs "invalid" $value) }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "kubelet-check.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end -}}
