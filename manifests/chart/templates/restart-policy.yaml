{{- if and (include "kubelet-check.runsPods" .) .Values.serveOwnCluster .Values.restarts.policy.enabled }}
{{- $name := printf "%s-restart-pod" (include "kubelet-check.name" .) }}
{{- $restarts := .Values.restarts }}
{{- $inspects := include "kubelet-check.inspects" . }}
{{- /* Where both pods are allowed, each rule of one ends by excusing the other. One policy holds both, so that no upgrade leaves a gap between two. */}}
{{- $both := and $restarts.enabled $inspects }}
{{- $orInspection := $both | empty | ternary "" " || variables.isInspection" }}
{{- $orRestart := $both | empty | ternary "" " || !variables.isInspection" }}
{{- /* OpenShift's admission adds these two to every pod. */}}
{{- $annotations := concat (list "openshift.io/scc" "security.openshift.io/validated-scc-subject-type") $restarts.policy.allowedAnnotations | uniq }}
{{- $units := prepend $restarts.policy.extraUnits ($restarts.unit | default "kubelet") | uniq -}}
# It lists the fields that may be set, so one that a later Kubernetes adds is refused too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ $restarts.namespace | quote }}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/ephemeralcontainers]
  matchConditions:
    # A pod from before an upgrade of the chart must still be able to lose a finalizer.
    - name: is-new-or-changes-spec
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: pod
      expression: dyn(object.spec)
    - name: container
      expression: variables.pod.containers[0]
    - name: security
      expression: variables.container.securityContext
    - name: isInspection
      expression: {{ if $both }}object.metadata.name.startsWith('kubelet-inspect-'){{ else }}{{ not $restarts.enabled | quote }}{{ end }}
    {{- if $restarts.runtime }}
    - name: isForRuntime
      expression: |-
        variables.container.command == {{ .Files.Get "files/runtime-restart-command.json" | fromJsonArray | toJson }}
    {{- end }}
    - name: otherFields
      expression: >-
        variables.pod.filter(field, !(field in [
          'automountServiceAccountToken', 'containers', 'dnsPolicy', 'enableServiceLinks',
          'hostNetwork', 'hostPID', 'imagePullSecrets', 'nodeName', 'preemptionPolicy', 'priority',
          'priorityClassName', 'restartPolicy', 'schedulerName', 'securityContext', 'serviceAccount',
          'serviceAccountName', 'terminationGracePeriodSeconds', 'tolerations'
        ])) + variables.container.filter(field, !(field in [
          'args', 'command', 'env', 'image', 'imagePullPolicy', 'name', 'resources',
          'securityContext', 'terminationMessagePath', 'terminationMessagePolicy'
        ]))
    # AKS with an HTTP proxy adds these to every pod. Nothing that the bot's pods run reads them.
    - name: otherVariables
      expression: >-
        !has(variables.container.env) ? [] : variables.container.env.filter(entry,
          has(entry.valueFrom) || !(entry.name in [
            'HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'
          ])).map(entry, entry.name)
    - name: otherSecurity
      expression: >-
        variables.pod.securityContext.filter(field, true) +
        variables.security.filter(field, !(field in (variables.isInspection ? [
          'allowPrivilegeEscalation', 'capabilities', 'readOnlyRootFilesystem', 'runAsGroup',
          'runAsUser', 'seccompProfile'
        ] : ['privileged', 'runAsUser'])))
    - name: resources
      expression: variables.container.resources.filter(field, true)
    - name: otherAnnotations
      expression: {{ printf "!has(object.metadata.annotations) ? [] : object.metadata.annotations.filter(key, !(key in %s))" (toJson $annotations) | quote }}
  validations:
    - expression: size(variables.otherFields) == 0
      messageExpression: "'the pod may not set ' + string(variables.otherFields[0])"
    - expression: size(variables.otherVariables) == 0
      messageExpression: "'the pod may not set env ' + string(variables.otherVariables[0])"
    - expression: size(variables.pod.containers) == 1
      message: the pod has one container
    - expression: {{ printf "variables.container.image == %s" (toJson $restarts.image) | quote }}
      message: {{ printf "the image must be %s" $restarts.image | quote }}
    {{- if $inspects }}
    - expression: |-
        variables.container.command == {{ .Files.Get "files/inspect-command.json" | fromJsonArray | toJson }}{{ $orRestart }}
      message: the command must be the inspection script of this version of the chart
    - expression: >-
        !has(variables.container.args) &&
        object.metadata.name == 'kubelet-inspect-' + variables.pod.nodeName{{ $orRestart }}
      message: the inspection pod is named after its node, and has no arguments
    - expression: >-
        !has(variables.pod.hostNetwork) && variables.pod.priority < 2000000000{{ $orRestart }}
      message: the inspection pod has a network of its own, and no critical priority class
    - expression: >-
        variables.security.runAsUser == 60777 && variables.security.runAsGroup == 60777 &&
        !variables.security.allowPrivilegeEscalation && variables.security.readOnlyRootFilesystem &&
        !has(variables.security.capabilities.add) && variables.security.capabilities.drop == ['ALL'] &&
        variables.security.seccompProfile.type == 'RuntimeDefault'{{ $orRestart }}
      message: the security context of the inspection pod must be exactly the bot's
    {{- end }}
    {{- if $restarts.enabled }}
    - expression: |-
        variables.container.command == {{ .Files.Get "files/restart-command.json" | fromJsonArray | toJson }}{{ if $restarts.runtime }} || variables.isForRuntime{{ end }}{{ $orInspection }}
      message: the command must be the restart script of this version of the chart{{ if not $restarts.runtime }}, and containerd's needs restarts.runtime{{ end }}
    - expression: >-
        size(variables.container.args) == 4 &&
        variables.container.args[0].matches('^[0-9a-f]{16}$') &&
        variables.container.args[1].matches('^[0-9]{1,12}$') &&
        variables.container.args[3].matches('^[0-9]{1,12}$') &&
        object.metadata.name == 'kubelet-restart-' + variables.container.args[0]{{ $orInspection }}
      message: the arguments must be the id in the pod's name, a deadline, a unit and a start time
    {{- if $restarts.runtime }}
    - expression: {{ printf "variables.container.args[2] in (variables.isForRuntime ? ['containerd'] : %s)%s" (toJson $units) $orInspection | quote }}
      message: {{ printf "the unit must be %s, or containerd with its own script" (join " or " $units) | quote }}
    {{- else }}
    - expression: {{ printf "variables.container.args[2] in %s%s" (toJson $units) $orInspection | quote }}
      message: {{ printf "the unit must be %s" (join " or " $units) | quote }}
    {{- end }}
    - expression: has(variables.pod.hostNetwork){{ $orInspection }}
      message: the restart pod runs in the host's process and network namespaces
    - expression: variables.security.privileged && variables.security.runAsUser == 0{{ $orInspection }}
      message: the security context must have privileged true and runAsUser 0
    {{- end }}
    - expression: >-
        has(variables.pod.nodeName) && variables.pod.restartPolicy == 'Never' && has(variables.pod.hostPID)
      message: the pod runs once, on a named node, in the host's process namespace
    - expression: >-
        variables.pod.serviceAccountName == 'default' &&
        variables.pod.automountServiceAccountToken == false && variables.pod.enableServiceLinks == false
      message: the pod gets no credentials and no variables
    - expression: size(variables.otherSecurity) == 0
      messageExpression: "'the security context may not set ' + string(variables.otherSecurity[0])"
    # The kubelet mounts a file over that path.
    - expression: variables.container.terminationMessagePath == '/dev/termination-log'
      message: the pod sets no termination message path (terminationMessagePath)
    # The kubelet evicts workloads to fit a critical pod's requests.
    - expression: size(variables.resources) == 0
      messageExpression: >-
        'the pod sets no resources, but has resources.' + string(variables.resources[0]) +
        ', perhaps from a LimitRange in its namespace'
    # A cluster's default class is filled in for every pod, and is never critical.
    - expression: {{ printf "variables.pod.priority < 2000000000 || variables.pod.priorityClassName == %s" (toJson $restarts.priorityClassName) | quote }}
      message: a critical priority class must be the one in restarts.priorityClassName
    # Container runtimes take devices and hooks from annotations.
    - expression: size(variables.otherAnnotations) == 0
      messageExpression: >-
        'annotations must be listed in restarts.policy.allowedAnnotations, and ' +
        string(variables.otherAnnotations[0]) + ' is not'
    - expression: "!has(object.metadata.finalizers) && !has(object.metadata.ownerReferences)"
      message: the pod has no finalizers and no owners
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kubelet-check.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
