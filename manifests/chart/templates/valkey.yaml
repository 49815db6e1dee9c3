{{- if and (not .Values.accessOnly) (eq .Values.state.kind "valkey") }}
{{- $name := printf "%s-valkey" (include "kubelet-check.name" .) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.valkeyLabels" . | nindent 4 }}
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "kubelet-check.valkeySelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "kubelet-check.valkeyLabels" . | nindent 8 }}
      {{- with .Values.secrets.REDIS_PASSWORD }}
      annotations:
        checksum/password: {{ sha256sum . }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "kubelet-check.podSpec" . | nindent 6 }}
      containers:
        - name: valkey
          image: {{ .Values.state.valkey.image | quote }}
          # An empty password would turn authentication off. The bot, too, drops a final newline.
          command:
            - sh
            - -c
            - |
              password=`printf %s "$REDIS_PASSWORD"`
              exec valkey-server --requirepass "${password:?REDIS_PASSWORD is empty}" "$@"
            - valkey
          args: [--dir, /data, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory, {{ .Values.state.valkey.maxMemory | quote }}, --maxmemory-policy, noeviction]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {{ include "kubelet-check.secretName" . }}
                  key: REDIS_PASSWORD
          ports:
            - name: valkey
              containerPort: 6379
          readinessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 5
          livenessProbe:
            tcpSocket: {port: valkey}
            periodSeconds: 20
          resources: {{- toYaml .Values.state.valkey.resources | nindent 12 }}
          securityContext: {{- include "kubelet-check.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "kubelet-check.claimName" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.valkeyLabels" . | nindent 4 }}
spec:
  # Kubelets before 1.35 mark pods not ready when they restart, which is when the bot needs it most.
  publishNotReadyAddresses: true
  selector: {{- include "kubelet-check.valkeySelector" . | nindent 4 }}
  ports:
    - name: valkey
      port: 6379
      targetPort: valkey
{{- end }}
