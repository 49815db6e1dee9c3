{{- if not .Values.accessOnly }}
{{- $name := include "kubelet-check.name" . }}
{{- $values := .Values }}
{{- $settings := dict "KUBELET_ACCESS" $values.kubeletAccess }}
{{- if $values.serveOwnCluster }}
  {{- $_ := set $settings "CLUSTERS" (printf "%s=in-cluster" $values.clusterName) }}
{{- end }}
{{- if include "kubelet-check.hasReader" . }}
  {{- $_ := set $settings "KUBELET_TOKEN_FILE" "/etc/kubelet-check/reader/token" }}
{{- end }}
{{- if $values.config }}
  {{- $_ := set $settings "CONFIG_FILE" "/etc/kubelet-check/config/config.yaml" }}
{{- end }}
{{- if $values.kubeconfig.existingSecret }}
  {{- $_ := set $settings "KUBECONFIG" (printf "/etc/kubelet-check/kubeconfig/%s" $values.kubeconfig.key) }}
{{- end }}
{{- if eq $values.state.kind "valkey" }}
  {{- $_ := set $settings "REDIS_URL" (printf "redis://%s-valkey:6379" $name) }}
{{- else if eq $values.state.kind "redis" }}
  {{- $_ := set $settings "REDIS_URL" $values.state.redis.url }}
  {{- $_ := set $settings "REDIS_CA_FILE" (and $values.state.redis.caSecret "/etc/kubelet-check/redis/ca.crt") }}
{{- end }}
{{- if include "kubelet-check.inspects" . }}
  {{- $settings = merge $settings (dict "INSPECT_NODES" true "RESTART_NAMESPACE" $values.restarts.namespace "RESTART_IMAGE" $values.restarts.image) }}
{{- end }}
{{- with $values.restarts }}
  {{- if .enabled }}
    {{- $settings = merge $settings (dict "RESTART_APPROVERS" (join "," .approvers) "RESTART_NAMESPACE" .namespace "RESTART_IMAGE" .image "RESTART_UNIT" .unit "RESTART_RUNTIME" .runtime "RESTART_PRIORITY_CLASS" .priorityClassName) }}
  {{- end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
data:
  {{- range $key, $value := $settings }}
  {{- if $value }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
  {{- end }}
  {{- range $key, $value := $values.settings }}
  {{ $key }}: {{ join ";" $value | quote }}
  {{- end }}
{{- with $values.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-config
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "kubelet-check.labels" $ | nindent 4 }}
data:
  config.yaml: {{ toYaml . | quote }}
{{- end }}
{{- with $values.secrets }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "kubelet-check.labels" $ | nindent 4 }}
data:
  {{- range $key, $value := . }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
