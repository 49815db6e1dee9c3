{{- if and (not .Values.accessOnly) .Values.networkPolicy.enabled }}
{{- $name := include "kubelet-check.name" . }}
{{- $from := .Values.networkPolicy.from }}
{{- if and .Values.serviceMonitor.enabled (not $from) }}
  {{- $prometheus := dict "key" "app.kubernetes.io/name" "operator" "In" "values" (list "prometheus" "prometheus-agent") }}
  {{- $from = list (dict "namespaceSelector" dict "podSelector" (dict "matchExpressions" (list $prometheus))) }}
{{- end }}
{{- $valkey := eq .Values.state.kind "valkey" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.botLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "kubelet-check.botSelector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  {{- with concat $from (and .Values.webhook.enabled .Values.webhook.from | default list) }}
  ingress:
    - ports: [{port: 3000}]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if $valkey }}
    - ports: [{port: 6379}]
      to:
        - podSelector:
            matchLabels: {{- include "kubelet-check.valkeySelector" $ | nindent 14 }}
    {{- end }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if $valkey }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-valkey
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.valkeyLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "kubelet-check.valkeySelector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchLabels: {{- include "kubelet-check.botSelector" . | nindent 14 }}
{{- end }}
{{- end }}
