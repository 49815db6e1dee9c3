import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import type { Verdict } from '../../core/node/diagnosis.ts';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { formatDuration } from '../../core/node/units.ts';
import type { Access } from '../../platform/access/access.ts';
import type { Actor } from '../../platform/access/actor.ts';
import type { Config } from '../../platform/config/types.ts';
import type { Clock } from '../../platform/system/clock.ts';
import {
  type Assessment,
  type Checker,
  type FoundNode,
  type HistoryService,
  type LeakProfiles,
  locate,
  type Located,
  type NodeRepository,
  PROFILES_KEPT_MS,
  type RecallPod,
  type ReportInput,
  reportInputOf,
  type Resolution,
  resolveKey,
  type SavedProfile,
  searchNodes,
} from '../nodes/index.ts';
import type { Offer, Offers, RestartProfiles } from '../restarts/index.ts';

export interface CheckServiceParts {
  readonly config: Pick<Config, 'SHARE_PROFILES'>;
  readonly access: Access;
  readonly checker: Checker;
  readonly nodes: NodeRepository;
  readonly offers: Offers;
  readonly catalogue: Catalogue;
  readonly leakProfiles: LeakProfiles;
  readonly restartProfiles: RestartProfiles;
  readonly recallPod: RecallPod;
  readonly history: Pick<HistoryService, 'reader'>;
  readonly clock: Clock;
  /** Hears of each verdict that someone asked for. */
  readonly onVerdict: (cluster: string, verdict: Verdict) => void;
}

export interface Checked {
  readonly kind: 'checked';
  readonly report: NodeReport;
  readonly readings: readonly Reading[];
  /** Null without a leak. */
  readonly offer: Offer | null;
}

export type CheckAnswer =
  | Checked
  | { readonly kind: 'departed'; readonly report: NodeReport; readonly leftAtMs: number }
  | { readonly kind: 'unresolved' };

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

  /** `typed` is a node, a pod, an address or a pasted alert. `atMs` is the time of the answer. */
  async check(actor: Actor, typed: string): Promise<CheckAnswer & Located & { atMs: number }> {
    const located = await this.#locate(actor, typed);
    return { ...located, ...(await this.#answer(located)), atMs: this.#parts.clock.nowMs() };
  }

  async checkByKey(actor: Actor, key: string): Promise<Checked> {
    return this.#withOffer(await this.#byKey(actor, key));
  }

  /** Offers no restart, and does not throw for a bad name. */
  async checkForList(actor: Actor, typed: string): Promise<NodeReport | 'unknown' | 'ambiguous'> {
    const located = await attempt(this.#locate(actor, typed));
    if (!located.ok) {
      // One bad name must not cost the others their answers.
      const { code } = located.problem;
      if (!BAD_NAME_CODES.has(code)) throw new ProblemError(located.problem);
      return code === 'ambiguous-pod' ? 'ambiguous' : 'unknown';
    }
    const { resolution } = located.value;
    if (resolution.kind !== 'found') return resolution.kind;
    return (await this.#check(resolution.target)).report;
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

  #locate(actor: Actor, typed: string): Promise<Located> {
    return locate(this.#parts.access.clustersOf(actor), typed, this.#parts.recallPod);
  }

  async #answer({ resolution }: Located): Promise<CheckAnswer> {
    if (resolution.kind === 'found') return this.#withOffer(resolution.target);
    const departed = resolution.kind === 'unknown' ? await this.#departed(resolution) : null;
    return departed ?? { kind: 'unresolved' };
  }

  #byKey(actor: Actor, key: string): Promise<FoundNode> {
    return resolveKey(this.#parts.access.clustersOf(actor), key);
  }

  async #check(found: FoundNode): Promise<Assessment> {
    const assessment = await this.#parts.checker.check(found);
    this.#parts.onVerdict(found.cluster.name, kubeletOf(assessment.report).verdict);
    return assessment;
  }

  async #withOffer(found: FoundNode): Promise<Checked> {
    const { report, readings } = await this.#check(found);
    const offer = await this.#parts.offers.forNode(found.cluster, report);
    return { kind: 'checked', report, readings, offer };
  }

  async #departed({
    clusters,
    name,
  }: Resolution & { kind: 'unknown' }): Promise<CheckAnswer | null> {
    for (const cluster of clusters) {
      const target = { cluster: cluster.name, node: name };
      const known = await attempt(this.#parts.nodes.lastKnown(target));
      if (known.ok && known.value) return { kind: 'departed', ...known.value };
    }
    return null;
  }
}

function noProfile(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'no-saved-profile', cause, next });
}
