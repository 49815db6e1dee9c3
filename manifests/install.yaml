# The chart with its defaults: one replica on a volume, and restarts off. See docs/install.md.
# Written by `npm run generate`.
---
# Source: kubelet-check/templates/network-policy.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kubelet-check
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
    app.kubernetes.io/component: bot
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kubelet-check
      app.kubernetes.io/instance: "kubelet-check"
      app.kubernetes.io/component: bot
  policyTypes: [Ingress]
---
# Source: kubelet-check/templates/service-account.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubelet-check
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
---
# Source: kubelet-check/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubelet-check
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
data:
  CLUSTERS: "main=in-cluster"
  KUBELET_ACCESS: "proxy"
---
# Source: kubelet-check/templates/volume.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kubelet-check-data
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
  # It holds the audit trail.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
---
# Source: kubelet-check/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubelet-check
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  # The only right that reaches a kubelet's profiles. It also allows exec: see docs/security.md.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
---
# Source: kubelet-check/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubelet-check
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kubelet-check
subjects:
  - kind: ServiceAccount
    name: kubelet-check
    namespace: "kubelet-check"
---
# Source: kubelet-check/templates/bot.yaml
apiVersion: v1
kind: Service
metadata:
  name: kubelet-check
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
    app.kubernetes.io/component: bot
spec:
  selector:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
    app.kubernetes.io/component: bot
  ports:
    - name: http
      port: 3000
      targetPort: http
---
# Source: kubelet-check/templates/bot.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubelet-check
  namespace: "kubelet-check"
  labels:
    app.kubernetes.io/name: kubelet-check
    app.kubernetes.io/instance: "kubelet-check"
    app.kubernetes.io/component: bot
spec:
  replicas: 1
  strategy:
    # Two releases never run together, since the new one may migrate the store.
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: kubelet-check
      app.kubernetes.io/instance: "kubelet-check"
      app.kubernetes.io/component: bot
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kubelet-check
        app.kubernetes.io/instance: "kubelet-check"
        app.kubernetes.io/component: bot
      annotations:
        checksum/settings: 048cc137948f0ff4075e6a855c6057ad4b8387915006aadc81ee419fb7d7703e
    spec:
      serviceAccountName: kubelet-check
      # The bot drains within 25 s.
      terminationGracePeriodSeconds: 35
      # A Service named redis would otherwise set REDIS_PORT and the like.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 1000
        runAsGroup: 1000
        runAsUser: 1000
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: bot
          image: "YOUR_IMAGE:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve]
          envFrom:
            - configMapRef:
                name: kubelet-check
            - secretRef:
                name: kubelet-check
          env:
            # Auth plugins keep their caches there.
            - name: HOME
              value: /tmp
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
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        - name: data
          persistentVolumeClaim:
            claimName: kubelet-check-data
