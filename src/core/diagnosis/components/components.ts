import type { ComponentId } from '../../node/target.ts';
import { KUBELET_SPEC } from './kubelet.ts';
import { POD_SPEC, RUNTIME_SPEC, UNACCOUNTED_SPEC } from './others.ts';
import type { ComponentSpec } from './spec.ts';

export type Specs = Readonly<Record<ComponentId, ComponentSpec>>;

export const SPECS: Specs = {
  kubelet: KUBELET_SPEC,
  runtime: RUNTIME_SPEC,
  pod: POD_SPEC,
  unaccounted: UNACCOUNTED_SPEC,
};
