{{- if and (not .Values.accessOnly) .Values.ingress.enabled }}
{{- $name := include "kubelet-check.name" . }}
{{- $host := required "Set ingress.host to the name at which Slack reaches the bot." .Values.ingress.host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.botLabels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /slack/events
            pathType: Exact
            backend:
              service:
                name: {{ $name }}
                port: {name: http}
{{- end }}
