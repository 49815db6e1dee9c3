import { attempt, ProblemError } from '../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { formatDuration } from '../../core/node/units.ts';
import type { Actor } from '../../platform/access/actor.ts';
import type { Services } from '../../platform/feature.ts';
import {
  type Assessment,
  type Departed,
  findCalled,
  type FoundNode,
  locate,
  type Located,
  namesOf,
  type NodesFeature,
  PROFILES_KEPT_MS,
  type ReportInput,
  reportInputOf,
  resolveKey,
  type SavedProfile,
  searchNodes,
  seek,
  type Sought,
  type WriteUp,
} from '../nodes/index.ts';
import type { Offer, RestartsFeature } from '../restarts/index.ts';

type CheckServiceParts = Pick<Services, 'config' | 'access' | 'catalogue' | 'metrics' | 'clock'> &
  NodesFeature &
  Pick<RestartsFeature, 'offers' | 'restartProfiles'>;

export interface CheckAnswer extends Sought {
  /** Set if it is one node, and that exists. Without a leak there is no offer. */
  readonly checked?: Assessment & { readonly offer: Offer | null };
  readonly atMs: number;
}

export interface Details {
  readonly input: ReportInput;
  /** Null if there are none, or they may not be shared. `atMs` is null for those of just now. */
  readonly profiles: (Omit<SavedProfile, 'atMs'> & { readonly atMs: number | null }) | null;
}

const BAD_NAME_CODES = new Set([
  'unknown-cluster',
  'unknown-pod',
  'ambiguous-pod',
  'pod-without-node',
]);

/** The use cases about one node. A `key` is `keyOf` its cluster and name, from a button. */
export class CheckService {
  readonly #parts: CheckServiceParts;

  constructor(parts: CheckServiceParts) {
    this.#parts = parts;
  }

  /** `typed` is a node, a pod, a workload, an address or a pasted alert. */
  async check(actor: Actor, typed: string): Promise<CheckAnswer> {
    return this.#answer(await this.#seek(actor, typed));
  }

  async checkByKey(actor: Actor, key: string): Promise<CheckAnswer> {
    const { nodes, access } = this.#parts;
    const sought = await seek(nodes, access.clustersOf(actor), async (among) => ({
      resolution: { kind: 'found', target: await resolveKey(among, key), certain: true },
    }));
    return this.#answer(sought);
  }

  /** Offers no restart, and does not throw for a bad name. */
  async checkForList(
    actor: Actor,
    typed: string,
  ): Promise<NodeReport | Departed | 'unknown' | 'ambiguous'> {
    const sought = await attempt(this.#seek(actor, typed));
    if (!sought.ok) {
      // One bad name must not cost the others their answers.
      const { code } = sought.problem;
      if (!BAD_NAME_CODES.has(code)) throw new ProblemError(sought.problem);
      return code === 'ambiguous-pod' ? 'ambiguous' : 'unknown';
    }
    const { resolution, departed } = sought.value;
    if (departed) return departed;
    if (resolution.kind !== 'found') return resolution.kind;
    return (await this.#check(resolution.target)).report;
  }

  /** Those of the words that are a node's whole name. */
  async nodeNamesAmong(actor: Actor, words: readonly string[]): Promise<string[]> {
    const { nodes } = await findCalled(this.#parts.access.clustersOf(actor), words);
    return words.filter((word) => nodes.some(({ node }) => namesOf(node).has(word)));
  }

  /** What happened to a node within a time, up to now. Not for a name that is not enough. */
  async writeUp(actor: Actor, typed: string, withinMs: number): Promise<WriteUp | Located> {
    const { checked, departed, atMs, ...located } = await this.check(actor, typed);
    const known = checked ?? departed;
    if (!known) return located;
    const { cluster, node } = known.report;
    const sinceMs = atMs - withinMs;
    const [read, incidents] = await Promise.all([
      this.#parts.history.reader(cluster),
      this.#parts.timeline.incidents(cluster),
    ]);
    return {
      latest: known.report,
      leftAtMs: departed?.leftAtMs ?? null,
      sinceMs,
      episodes: known.episodes.filter(({ lastMs }) => lastMs >= sinceMs),
      incidents: incidents.filter((each) => each.node === node && (each.atMs ?? atMs) >= sinceMs),
      entries: (await read(node)).filter(({ at }) => Date.parse(at) >= sinceMs),
    };
  }

  search(actor: Actor, text: string): Promise<FoundNode[]> {
    return searchNodes(this.#parts.access.visibleTo(actor), text);
  }

  /** Measures the node again. Otherwise every check would have to store its profiles for this click. */
  async details(actor: Actor, key: string): Promise<Details> {
    const { config, checker, catalogue, leakProfiles } = this.#parts;
    const found = await this.#byKey(actor, key);
    const assessment = await checker.check(found);
    const reader = this.#parts.history.reader(found.cluster.name);
    const timeline = await reader.then((read) => read(found.node.name)).catch(() => []);
    const input = { ...reportInputOf(assessment, catalogue), timeline };
    if (!config.SHARE_PROFILES) return { input, profiles: null };
    const { heap, goroutine = null } = assessment.raw;
    if (heap) return { input, profiles: { atMs: null, heap, goroutine } };
    // A kubelet that has leaked itself to a standstill serves none, but a sweep may have kept some.
    const saved = await leakProfiles.latest(found.cluster.name, found.node.name).catch(() => null);
    return { input, profiles: saved };
  }

  async profilesBeforeRestart(
    actor: Actor,
    key: string,
    requestId: string | null,
  ): Promise<SavedProfile> {
    const { config, restartProfiles } = this.#parts;
    const { cluster, node } = await this.#byKey(actor, key);
    if (!config.SHARE_PROFILES) {
      const next = 'An operator can allow it with `SHARE_PROFILES`.';
      throw noProfile('Sharing raw profiles is turned off.', next);
    }
    const saved = await restartProfiles.before(cluster.name, node.name, requestId);
    if (saved) return saved;
    throw noProfile(
      'No profile of that kubelet is saved.',
      `The newest profiles are kept for ${formatDuration(PROFILES_KEPT_MS)}, where the kubelet serves them.`,
    );
  }

  #seek(actor: Actor, typed: string): Promise<Sought> {
    const { nodes, access, timeline } = this.#parts;
    return seek(nodes, access.clustersOf(actor), (among) =>
      locate(among, typed, timeline.recallPod),
    );
  }

  async #answer(sought: Sought): Promise<CheckAnswer> {
    const { offers, clock } = this.#parts;
    const { resolution, departed } = sought;
    if (resolution.kind !== 'found' || departed) return { ...sought, atMs: clock.nowMs() };
    const assessment = await this.#check(resolution.target);
    const offer = await offers.forNode(resolution.target.cluster, assessment.report);
    return { ...sought, checked: { ...assessment, offer }, atMs: clock.nowMs() };
  }

  #byKey(actor: Actor, key: string): Promise<FoundNode> {
    return resolveKey(this.#parts.access.clustersOf(actor), key);
  }

  async #check(found: FoundNode): Promise<Assessment> {
    const assessment = await this.#parts.checker.check(found);
    this.#parts.metrics.countVerdict(found.cluster.name, kubeletOf(assessment.report).verdict);
    return assessment;
  }
}

function noProfile(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'no-saved-profile', cause, next });
}
