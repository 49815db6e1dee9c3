import type { ComponentId } from '../../model/target.ts';
import { KUBELET_SPEC } from './kubelet.ts';
import type { ComponentSpec } from './spec.ts';

export type Specs = Readonly<Record<ComponentId, ComponentSpec>>;

export const SPECS: Specs = { kubelet: KUBELET_SPEC };
