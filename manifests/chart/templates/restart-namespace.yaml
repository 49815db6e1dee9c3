{{- if and (include "kubelet-check.runsPods" .) .Values.serveOwnCluster }}
{{- if .Values.restarts.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Values.restarts.namespace | quote }}
  labels:
    {{- include "kubelet-check.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
    istio-injection: disabled
{{- end }}
{{- if and .Values.restarts.enabled (hasPrefix "system-" .Values.restarts.priorityClassName) }}
---
# GKE admits a critical pod outside kube-system only where a quota names its class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ include "kubelet-check.name" . }}
  namespace: {{ .Values.restarts.namespace | quote }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
spec:
  hard:
    pods: "50"
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .Values.restarts.priorityClassName | quote }}]
{{- end }}
{{- end }}
