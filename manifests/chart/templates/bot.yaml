{{- if not .Values.accessOnly }}
{{- $name := include "kubelet-check.name" . }}
{{- $state := .Values.state }}
{{- $redisCa := and (eq $state.kind "redis") $state.redis.caSecret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.botLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    # Two releases never run together, since the new one may migrate the store.
    type: Recreate
  selector:
    matchLabels: {{- include "kubelet-check.botSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kubelet-check.botLabels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # The bot drains within 25 s.
      terminationGracePeriodSeconds: 35
      {{- include "kubelet-check.podSpec" . | nindent 6 }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "kubelet-check.botSelector" . | nindent 14 }}
      {{- end }}
      {{- with .Values.initContainers }}
      initContainers:
        {{- range . }}
        {{- $container := deepCopy . }}
        {{- $_ := set $container "securityContext" (.securityContext | default (include "kubelet-check.containerSecurity" $ | fromYaml)) }}
        {{- $_ := set $container "volumeMounts" (append (.volumeMounts | default list) (dict "name" "plugins" "mountPath" "/plugins")) }}
        - {{- toYaml $container | nindent 10 }}
        {{- end }}
      {{- end }}
      containers:
        - name: bot
          image: {{ include "kubelet-check.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          envFrom:
            - configMapRef:
                name: {{ $name }}
            - secretRef:
                name: {{ include "kubelet-check.secretName" . }}
          env:
            # Auth plugins keep their caches there.
            - name: HOME
              value: /tmp
            {{- if and (eq $state.kind "redis") (not $state.redis.url) }}
            # Named, so that without it the pod does not start, rather than turn to SQLite.
            - name: REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: {{ include "kubelet-check.secretName" . }}
                  key: REDIS_URL
            {{- end }}
            {{- if .Values.webhook.enabled }}
            # Likewise, rather than answer Alertmanager with 404.
            - name: WEBHOOK_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ include "kubelet-check.secretName" . }}
                  key: WEBHOOK_TOKEN
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 3000
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            {{- if .Values.ingress.enabled }}
            # Replicas share the store, so its failure would leave Slack with no pod to call.
            httpGet: {path: "/readyz?exclude=store", port: http}
            {{- else }}
            httpGet: {path: /readyz, port: http}
            {{- end }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if .Values.ingress.enabled }}
          # The ingress controller needs a moment to stop sending requests here.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- include "kubelet-check.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if eq $state.kind "volume" }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if .Values.config }}
            - {name: config, mountPath: /etc/kubelet-check/config, readOnly: true}
            {{- end }}
            {{- if .Values.kubeconfig.existingSecret }}
            - {name: kubeconfig, mountPath: /etc/kubelet-check/kubeconfig, readOnly: true}
            {{- end }}
            {{- if include "kubelet-check.hasReader" . }}
            - {name: reader, mountPath: /etc/kubelet-check/reader, readOnly: true}
            {{- end }}
            {{- if $redisCa }}
            - {name: redis-ca, mountPath: /etc/kubelet-check/redis, readOnly: true}
            {{- end }}
            {{- if .Values.initContainers }}
            - {name: plugins, mountPath: /plugins, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        {{- if eq $state.kind "volume" }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "kubelet-check.claimName" . }}
        {{- end }}
        {{- if .Values.config }}
        - name: config
          configMap:
            name: {{ $name }}-config
        {{- end }}
        {{- with .Values.kubeconfig.existingSecret }}
        - name: kubeconfig
          secret:
            secretName: {{ . }}
        {{- end }}
        {{- if include "kubelet-check.hasReader" . }}
        - name: reader
          secret:
            secretName: {{ $name }}-reader
            # Named, so that the pod waits until Kubernetes has filled it in.
            items: [{key: token, path: token}]
        {{- end }}
        {{- with $redisCa }}
        - name: redis-ca
          secret:
            secretName: {{ . }}
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
        {{- if .Values.initContainers }}
        - name: plugins
          emptyDir: {}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.botLabels" . | nindent 4 }}
spec:
  selector: {{- include "kubelet-check.botSelector" . | nindent 4 }}
  ports:
    - name: http
      port: 3000
      targetPort: http
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kubelet-check.botLabels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # While Slack is down no replica is ready, which must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "kubelet-check.botSelector" . | nindent 6 }}
{{- end }}
{{- end }}
