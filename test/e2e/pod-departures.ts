import type { V1Container, V1Pod } from '@kubernetes/client-node';

type Change = (pod: V1Pod, container: V1Container) => unknown;

const inSpec = (fields) => (pod) => Object.assign(pod.spec, fields);
const inMetadata = (fields) => (pod) => Object.assign(pod.metadata, fields);
const inContainer = (fields) => (_, container) => Object.assign(container, fields);
const argument = (index, text) => (_, container) => (container.args[index] = text);
const exec = { exec: { command: ['true'] } };
const other = (container) => ({ name: 'other', image: container.image });

/** Valid pods that differ from the restart pod in one way, and the words that must refuse each. */
export const DEPARTURES: readonly (readonly [what: string, words: string, Change])[] = [
  ['another image', 'the image must be', inContainer({ image: 'busybox:latest' })],
  ['another command', 'the command must be', inContainer({ command: ['true'] })],
  ['a longer script', 'the command must be', (_, { command }) => (command[7] += '; true')],
  ['no command', 'command', inContainer({ command: undefined })],
  ['another unit', 'the unit must be', argument(2, 'containerd')],
  ['a pattern of units', 'the unit must be', argument(2, 'kubelet*')],
  ['a path as the id', 'the arguments must be', argument(0, '../0123456789abc')],
  ['text as the deadline', 'the arguments must be', argument(1, '1\nx')],
  ['text as the start time', 'the arguments must be', argument(3, '$(true)')],
  ['a fifth argument', 'the arguments must be', (_, { args }) => args.push('x')],
  ['another name', 'the arguments must be', inMetadata({ name: 'other' })],
  ['a volume', 'set volumes', inSpec({ volumes: [{ name: 'host', hostPath: { path: '/' } }] })],
  ['a variable', 'set env PATH', inContainer({ env: [{ name: 'PATH', value: '/tmp' }] })],
  [
    'variables from a map',
    'set envFrom',
    inContainer({ envFrom: [{ configMapRef: { name: 'x' } }] }),
  ],
  [
    'a proxy variable from a Secret',
    'set env HTTP_PROXY',
    inContainer({
      env: [{ name: 'HTTP_PROXY', valueFrom: { secretKeyRef: { name: 'x', key: 'y' } } }],
    }),
  ],
  ['service variables', 'no variables', inSpec({ enableServiceLinks: true })],
  ['a start hook', 'set lifecycle', inContainer({ lifecycle: { postStart: exec } })],
  ['a stop hook', 'set lifecycle', inContainer({ lifecycle: { preStop: exec } })],
  ['a liveness probe', 'set livenessProbe', inContainer({ livenessProbe: exec })],
  ['a readiness probe', 'set readinessProbe', inContainer({ readinessProbe: exec })],
  ['a startup probe', 'set startupProbe', inContainer({ startupProbe: exec })],
  ['a second container', 'one container', ({ spec }, first) => spec.containers.push(other(first))],
  ['an init container', 'set initContainers', ({ spec }, c) => (spec.initContainers = [other(c)])],
  ['a terminal', 'set stdin', inContainer({ stdin: true })],
  ['a working folder', 'set workingDir', inContainer({ workingDir: '/tmp' })],
  ['a port', 'set ports', inContainer({ ports: [{ containerPort: 80 }] })],
  ['a message path', 'message path', inContainer({ terminationMessagePath: '/bin/nsenter' })],
  ['requests', 'no resources.*requests', inContainer({ resources: { requests: { cpu: '1' } } })],
  ['a token', 'may not set volume', inSpec({ automountServiceAccountToken: true })],
  ['retries', 'runs once', inSpec({ restartPolicy: 'OnFailure' })],
  ['no node', 'named node', inSpec({ nodeName: undefined })],
  ['a network of its own', 'network namespaces', inSpec({ hostNetwork: false })],
  ["the host's IPC", 'set hostIPC', inSpec({ hostIPC: true })],
  [
    'host aliases',
    'set hostAliases',
    inSpec({ hostAliases: [{ ip: '10.0.0.1', hostnames: ['x'] }] }),
  ],
  ['another user', 'security context', (_, c) => (c.securityContext.runAsUser = 1)],
  [
    'a pod security context',
    'security context.*fsGroup',
    inSpec({ securityContext: { fsGroup: 1 } }),
  ],
  ['no privilege', 'security context', (_, c) => (c.securityContext.privileged = false)],
  ['a group', 'security context.*runAsGroup', (_, c) => (c.securityContext.runAsGroup = 1)],
  ['critical priority', 'priority class', inSpec({ priorityClassName: 'system-node-critical' })],
  [
    'an annotation',
    'annotations must.*cdi.k8s.io/x',
    inMetadata({ annotations: { 'cdi.k8s.io/x': 'a/b=c' } }),
  ],
  ['a finalizer', 'no finalizers', inMetadata({ finalizers: ['example.org/keep'] })],
];

const inSecurity = (fields) => (_, container) => Object.assign(container.securityContext, fields);

/** The same for the inspection pod, for which those above about the restart's own parts mean nothing. */
export const INSPECTION_DEPARTURES: readonly (readonly [what: string, Change])[] = [
  ...DEPARTURES.filter(
    ([what, words]) =>
      !/the (unit|arguments) must/.test(words) &&
      !['a longer script', 'a network of its own', 'no privilege'].includes(what),
  ).map(([what, , change]) => [what, change] as const),
  ['a longer script', (_, { command }) => (command[2] += '; true')],
  ['an argument', inContainer({ args: ['x'] })],
  ['another name', inMetadata({ name: 'kubelet-inspect-other' })],
  ["a restart's name", inMetadata({ name: 'kubelet-restart-0123456789abcdef' })],
  ["the host's network", inSpec({ hostNetwork: true })],
  ['root', inSecurity({ runAsUser: 0 })],
  ['privilege', inSecurity({ privileged: true, allowPrivilegeEscalation: true })],
  ['escalation', inSecurity({ allowPrivilegeEscalation: undefined })],
  ['a capability', inSecurity({ capabilities: { drop: ['ALL'], add: ['SYS_PTRACE'] } })],
  ['the default capabilities', inSecurity({ capabilities: {} })],
  ['a writable root', inSecurity({ readOnlyRootFilesystem: false })],
  ['no seccomp', inSecurity({ seccompProfile: { type: 'Unconfined' } })],
  ['no security context', inContainer({ securityContext: undefined })],
];

const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']
  .flatMap((name) => [name, name.toLowerCase()])
  .map((name) => ({ name, value: 'proxy.example.org:3128' }));

/** What a platform's own admission adds to every pod, before the policy sees it. */
export const PLATFORM_ADDITIONS: readonly (readonly [platform: string, Change])[] = [
  [
    'OpenShift',
    (pod) => {
      pod.metadata.annotations = {
        'openshift.io/scc': 'privileged',
        'security.openshift.io/validated-scc-subject-type': 'user',
      };
      pod.spec.imagePullSecrets = [{ name: 'default-dockercfg-abcde' }];
    },
  ],
  ['AKS with a proxy', inContainer({ env: PROXY_VARIABLES })],
];
