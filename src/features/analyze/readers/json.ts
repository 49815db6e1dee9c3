import type { V1Node } from '@kubernetes/client-node';
import { toKubeletConfig } from '../../../core/node/kubelet-config.ts';
import { toNodeMemory } from '../../../core/node/node-memory.ts';
import { toNodeInfo } from '../../../core/node/node.ts';
import { parseJson } from '../../../core/node/text.ts';
import { cutOff } from '../../../core/profile/refusals.ts';
import { type Parts, plausibleTime } from './parts.ts';
import { readQueryResult } from './query-result.ts';

interface SavedJson {
  readonly kind?: unknown;
  readonly node?: { readonly nodeName?: unknown; readonly memory?: { readonly time?: unknown } };
}

/** A Node, a kubelet's `configz` or `stats/summary`, or an answer of Prometheus's; else null. */
export function readJson(text: string): Parts[] | null {
  const json = parseJson(text) as SavedJson | null;
  if (!json) return null;
  if (json.kind === 'Node') return [fromNode(json as V1Node)];
  const configz = toKubeletConfig(json);
  if (configz) return [{ configz }];
  const summary = toNodeMemory(json);
  if (!summary) return readQueryResult(json);
  const nodeName = json.node?.nodeName;
  const atMs = plausibleTime(Date.parse(String(json.node?.memory?.time)));
  return [{ summary, nodeName: typeof nodeName === 'string' ? nodeName : undefined, atMs }];
}

function fromNode(json: V1Node): Parts {
  try {
    const node = toNodeInfo(json);
    const texts = [node.name, node.osImage, node.kubeletVersion ?? ''];
    if (texts.every((text) => typeof text === 'string') && typeof node.labels === 'object') {
      return { node, nodeName: node.name || undefined };
    }
  } catch {
    // Reported below, like any other field of the wrong type.
  }
  throw cutOff('it is not a Node as the API server writes one');
}
