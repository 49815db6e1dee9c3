import type { V1Node } from '@kubernetes/client-node';
import { decodeUnpacked, withoutPatterns } from '../../profile/decode.ts';
import { kindOf, type Profile } from '../../model/profile.ts';
import { cutOff, explainText, notAProfile } from '../../profile/refusals.ts';
import { unpack } from '../../profile/unpack.ts';
import { type KubeletConfig, toKubeletConfig } from '../../model/kubelet-config.ts';
import { type KubeletMetrics, parseMetrics } from '../../model/kubelet-metrics.ts';
import { type NodeInfo, toNodeInfo } from '../../model/node.ts';
import { type NodeMemory, toNodeMemory } from '../../model/node-memory.ts';
import { parseJson } from '../../model/text.ts';

/** What saved files hold. A snapshot's time is settled later, so `metrics` has none yet. */
export interface Parts {
  readonly heap?: Profile;
  readonly goroutine?: Profile;
  readonly metrics?: KubeletMetrics;
  readonly node?: NodeInfo;
  readonly summary?: NodeMemory;
  readonly configz?: KubeletConfig;
  readonly nodeName?: string;
  /** When the content itself says that it was made. */
  readonly atMs?: number;
}

/** Tells which part of a snapshot a file is by its content alone. Throws a `ProblemError` if none. */
export function identifyPart(bytes: Uint8Array): Parts {
  const content = unpack(bytes);
  if (typeof content === 'string') {
    if (content.trimStart().startsWith('{')) return fromJson(content);
    if (/^(# (HELP|TYPE) \w|process_resident_memory_bytes\b)/m.test(content))
      return fromMetrics(content);
  }
  const profile = withoutPatterns(decodeUnpacked(content));
  const kind = kindOf(profile);
  if (kind !== 'other') return { [kind]: profile, atMs: profile.takenAtMs ?? undefined };
  const types = profile.sampleTypes.map(({ name }) => name);
  throw notAProfile(
    types.includes('cpu')
      ? 'a CPU profile, which says nothing of memory'
      : `a profile of ${types.join(' and ')}, not of memory in use or goroutines`,
    'Save `debug/pprof/heap` instead, or read this one with `kubelet-check top`.',
  );
}

function fromMetrics(text: string): Parts {
  // A number that was cut short would be read as a much smaller one.
  if (/\nprocess_resident_memory_bytes[^\n]*$/.test(text) && !/e\+\d\d$/.test(text)) {
    throw cutOff('it ends in the middle of a metric');
  }
  const metrics = parseMetrics(Buffer.from(text), 0);
  if (!metrics) {
    throw notAProfile(
      'metrics without `process_resident_memory_bytes`: cut off, or from another endpoint',
      "Save the kubelet's own `metrics`, as `kubelet-check capture NODE DIR` does.",
    );
  }
  // Go collects at least every two minutes, which dates the file well enough.
  const lastGc = /^go_memstats_last_gc_time_seconds\s+(\S+)/m.exec(text)?.[1];
  return { metrics, atMs: plausibleTime(Number(lastGc) * 1000) };
}

interface SavedJson {
  readonly kind?: unknown;
  readonly node?: { readonly nodeName?: unknown; readonly memory?: { readonly time?: unknown } };
}

function fromJson(text: string): Parts {
  const json = parseJson(text) as SavedJson | null;
  if (!json) throw cutOff('it starts as JSON but does not parse');
  if (json.kind === 'Node') return fromNode(json as V1Node);
  const configz = toKubeletConfig(json);
  if (configz) return { configz };
  const summary = toNodeMemory(json);
  if (!summary) throw explainText(text);
  const nodeName = json.node?.nodeName;
  return {
    summary,
    nodeName: typeof nodeName === 'string' ? nodeName : undefined,
    atMs: plausibleTime(Date.parse(String(json.node?.memory?.time))),
  };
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

function plausibleTime(atMs: number): number | undefined {
  return atMs > 0 && atMs < 1e13 ? Math.round(atMs) : undefined;
}
