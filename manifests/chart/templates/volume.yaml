{{- if not (or .Values.accessOnly .Values.state.volume.existingClaim (eq .Values.state.kind "redis")) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "kubelet-check.claimName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
  # It holds the audit trail.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.state.volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.state.volume.size }}
{{- end }}
