{{- if not .Values.accessOnly }}
{{- $name := include "kubelet-check.name" . }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "kubelet-check.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "kubelet-check.botSelector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # `cluster` and `node` name what was checked, not where the bot runs.
      honorLabels: true
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "kubelet-check.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alert-rules.yaml" | replace "job=\"kubelet-check\"" (printf "job=%q,namespace=%q" $name .Release.Namespace) | trim | nindent 2 }}
  {{- if .Values.webhook.enabled }}
  {{- (.Files.Get "files/webhook-rules.yaml" | fromYaml).groups | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
