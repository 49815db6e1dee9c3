{{- if include "kubelet-check.grantsRights" . }}
{{- $name := include "kubelet-check.name" . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  {{- if eq .Values.kubeletAccess "proxy" }}
  # The only right that reaches a kubelet's profiles. It also allows exec: see docs/security.md.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
  {{- end }}
  {{- if .Values.podLookup }}
  # To find a pod's node, and from its events the node of one that has gone.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  {{- end }}
  {{- if .Values.restarts.enabled }}
  # To warn of pods that a restart could harm, and to see that they recovered.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get]
  # To tell a pod that was lost from a scale-down.
  - apiGroups: [apps]
    resources: [replicasets/scale, statefulsets/scale]
    verbs: [get]
  # To pass over a node that kured or medik8s holds. Not a Role, since the namespace of medik8s may not exist.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [kured]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects: {{- include "kubelet-check.subjects" . | nindent 2 }}
{{- if include "kubelet-check.runsPods" . }}
{{- $roles := list
  (dict "namespace" .Values.restarts.namespace "group" "" "resource" "pods" "verbs" "create, get, list, delete")
  (dict "namespace" "kube-node-lease" "group" "coordination.k8s.io" "resource" "leases" "verbs" "get")
  (dict "namespace" "default" "group" "" "resource" "events" "verbs" "create")
}}
{{- /* Inspection alone needs only the first. */}}
{{- range .Values.restarts.enabled | ternary $roles (slice $roles 0 1) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "kubelet-check.labels" $ | nindent 4 }}
rules:
  - apiGroups: [{{ .group | quote }}]
    resources: [{{ .resource }}]
    verbs: [{{ .verbs }}]
  {{- if and (eq .resource "pods") $.Values.restarts.enabled }}
  # The witness, by which the bot knows this cluster and notices that its store has lost data.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  {{- end }}
  {{- if and (eq .resource "pods") ($.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
  # OpenShift admits a privileged pod, or one with hostPID and a user of its own, only from someone who may use this constraint.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [privileged]
    verbs: [use]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .namespace | quote }}
  labels: {{- include "kubelet-check.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects: {{- include "kubelet-check.subjects" $ | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
