import type { Component } from '../../node/target.ts';
import { GIB, MIB } from '../../node/units.ts';
import { KUBELET_SPEC } from '../components/kubelet.ts';
import { POD_SPEC, RUNTIME_SPEC } from '../components/others.ts';
import type { CodeSpec, ComponentSpec } from '../components/spec.ts';
import { UNNAMED_PROGRAM } from './identify.ts';

// A live check sees these programs only as a cgroup's size. Files can hold their own metrics and
// profiles too. The norms are generous estimates: no busy one has been recorded.

const ANY_CODE = /./;

/** A runtime has a few goroutines for each container: to copy its output, and to wait for it. */
function runtimeSpec(name: string, project: RegExp): ComponentSpec {
  const { heap, goroutines } = KUBELET_SPEC.signals;
  return {
    ...RUNTIME_SPEC,
    name,
    signals: {
      ...(heap && { heap: { ...heap, base: 256 * MIB, perPod: 2 * MIB } }),
      ...(goroutines && { goroutines: { ...goroutines, base: 500, perPod: 40 } }),
      ...RUNTIME_SPEC.signals,
    },
    profiles: {
      heap: { base: 128 * MIB, perPod: MIB, minGrowth: 16 * MIB },
      goroutine: { base: 200, perPod: 8, minGrowth: 100 },
    },
    code: codeOf(name, project),
  };
}

/** Its size follows the cluster's Services and endpoints, and not the node's pods. */
const KUBE_PROXY_SPEC: ComponentSpec = {
  ...POD_SPEC,
  name: 'kube-proxy',
  noun: 'kube-proxy',
  signals: { rss: { ...POD_SPEC.signals.rss, base: 2 * GIB, perPod: 0 } },
  profiles: {
    heap: { base: 512 * MIB, perPod: 0, minGrowth: 64 * MIB },
    goroutine: { base: 500, perPod: 0, minGrowth: 100 },
  },
  code: codeOf('Kubernetes', /^k8s\.io\//),
};

const SPEC_BY_PROGRAM: ReadonlyMap<string, ComponentSpec> = new Map([
  ['kubelet', KUBELET_SPEC],
  ['containerd', runtimeSpec('containerd', /^github\.com\/containerd\/(containerd|cri)\//)],
  ['cri-o', runtimeSpec('cri-o', /^github\.com\/(cri-o|containers)\//)],
  ['kube-proxy', KUBE_PROXY_SPEC],
]);

/** Few programs keep this many goroutines in one function. */
const MANY_GOROUTINES = 5000;

/** No size is too large for a program without norms, but its growth is judged like any other. */
export function specOfProgram(program: string): ComponentSpec {
  const { heap, goroutines } = KUBELET_SPEC.signals;
  const unlimited = { base: Infinity, perPod: 0 };
  // Each pod brings a shim.
  const perPod = program === 'containerd-shim' ? RUNTIME_SPEC.signals.rss.perPod : 0;
  return (
    SPEC_BY_PROGRAM.get(program) ?? {
      ...POD_SPEC,
      noun: 'program',
      name: program === UNNAMED_PROGRAM ? undefined : program,
      signals: {
        ...(heap && { heap: { ...heap, ...unlimited } }),
        ...(goroutines && { goroutines: { ...goroutines, ...unlimited } }),
        rss: { ...POD_SPEC.signals.rss, perPod },
      },
      profiles: {
        heap: { ...unlimited, minGrowth: 64 * MIB },
        goroutine: { base: MANY_GOROUTINES, perPod: 0, minGrowth: 500 },
      },
      code: codeOf(program, /^(?!(google\.)?golang\.org\/)[^/.]+\.[^/]+\/|^main\.(?!main$)/),
    }
  );
}

/** The spec by which a component's profiles were read. */
export function specOf({ id, name }: Component): ComponentSpec {
  return specOfProgram(id === 'kubelet' ? id : (name ?? UNNAMED_PROGRAM));
}

/** Whose profile it is has been settled before one of these specs is chosen. */
function codeOf(projectName: string, project: RegExp): CodeSpec {
  const { helpers } = KUBELET_SPEC.code;
  return { projectName, project, helpers, own: project, identifying: ANY_CODE };
}
