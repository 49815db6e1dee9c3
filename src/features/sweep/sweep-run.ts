import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import type { Siblings } from '../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../core/diagnosis/peers.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import { type Attempt, ProblemError } from '../../core/node/problem.ts';
import { isSameProcess, type Reading } from '../../core/node/reading.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import type { ProgressBar } from '../../platform/cli/progress-bar.ts';
import type { Config } from '../../platform/config/types.ts';
import type { HandBack } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  assess,
  type Assessment,
  type LeakProfiles,
  metricsProbe,
  type NodeRepository,
  type Probe,
  type Roster,
  type TrackedNode,
  trackedOf,
} from '../nodes/index.ts';
import { NOT_REACHED } from './read-nodes.ts';
import { memberOf, newlyImplicated, peersAmong } from './rules/cluster-peers.ts';
import type { AnsweredNode } from './rules/triage.ts';

export interface SweepParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL' | 'SWEEP_MAX_PROFILES'>;
  /** How many the bot has. They share some allowances. */
  readonly clusterCount: number;
  readonly nodes: NodeRepository;
  readonly catalogue: Catalogue;
  /** Null where no profile is kept. */
  readonly leakProfiles: LeakProfiles | null;
  readonly clock: Clock;
}

export interface SweepOptions {
  readonly signal?: AbortSignal;
  readonly handBack?: HandBack;
  /** Set for a scan. No sweep follows it, so it waits for slow answers and leaves nothing for later. */
  readonly scan?: {
    readonly selector: string | null;
    readonly progress?: Pick<ProgressBar, 'plan' | 'step'>;
    onReport(report: NodeReport): void;
  };
}

/** What the store has of a cluster when a sweep begins. */
interface LastSweep {
  readonly roster: Roster;
  readonly peers: Peers | null;
  readonly siblings: Siblings;
}

/** One sweep's draft of the roster. Every change to it goes through here, and `save` stores it. */
export class SweepRun {
  readonly parts: SweepParts;
  readonly cluster: Cluster;
  readonly options: SweepOptions;
  readonly answers: AnsweredNode[] = [];
  readonly silences: { readonly node: NodeInfo; readonly read: Attempt<Reading> }[] = [];
  readonly #roster: Roster = new Map();
  readonly #last: LastSweep;
  readonly #nowMs: number;
  #peers: Peers | null;

  constructor(parts: SweepParts, cluster: Cluster, options: SweepOptions, last: LastSweep) {
    this.parts = parts;
    this.cluster = cluster;
    this.options = options;
    this.#last = last;
    this.#peers = last.peers;
    this.#nowMs = parts.clock.nowMs();
  }

  /** Enters a node that the cluster lists. It has no `read` if its turn never came. */
  enrol(node: NodeInfo, read: Attempt<Reading> | undefined): void {
    const before = trackedOf(node, this.#last.roster.get(node.name) ?? null);
    const tracked = read ? { ...before, triedAtMs: this.#nowMs } : before;
    this.#roster.set(node.name, tracked);
    if (!read?.ok) this.silences.push({ node, read: read ?? NOT_REACHED });
    else
      this.answers.push({
        node,
        tracked,
        latest: { reading: read.value, pressure: node.memoryPressure },
      });
  }

  /** What is known of a node by now. */
  current({ node, tracked }: AnsweredNode): TrackedNode {
    return this.#roster.get(node.name) ?? tracked;
  }

  note(answer: AnsweredNode, facts: Partial<TrackedNode>): void {
    this.#roster.set(answer.node.name, { ...this.current(answer), ...facts });
  }

  /** Compares the nodes for the verdicts to come. Names those that fit a leak which is new since last time. */
  async compare(): Promise<Set<string>> {
    // Each pass over thousands of nodes takes tens of milliseconds, so commands get in between them.
    await ownTurn();
    const members = this.answers.map((answer) => {
      const { judged, brief } = this.current(answer);
      const { reading } = answer.latest;
      const isSame = isSameProcess(judged?.reading.processStartMs ?? null, reading.processStartMs);
      return memberOf(SPECS.kubelet, answer.node, reading, isSame ? kubeletOf(brief).leak : null);
    });
    await ownTurn();
    const before = this.#peers;
    this.#peers = peersAmong(SPECS.kubelet, this.parts.catalogue, members);
    await ownTurn();
    return newlyImplicated(SPECS.kubelet, members, before, this.#peers);
  }

  /** Judges a node by metrics that have been read already. */
  judge(
    node: NodeInfo,
    read: Attempt<Reading>,
    more?: Parameters<typeof metricsProbe>[3],
  ): Promise<Assessment> {
    return this.record(metricsProbe({ cluster: this.cluster, node }, read, this.#nowMs, more));
  }

  /** A sweep is of no use without its store, so it ends where a check would carry on. */
  async record(probe: Probe): Promise<Assessment> {
    const { nodes, catalogue } = this.parts;
    // A scan's tables are in memory, so nothing else there would let a command in.
    if (this.options.scan) await ownTurn();
    this.options.signal?.throwIfAborted();
    const { siblings } = this.#last;
    const repository = nodes.during({ roster: this.#roster, peers: this.#peers, siblings });
    const assessment = await assess({ catalogue, repository }, probe);
    if (assessment.storeProblem) throw new ProblemError(assessment.storeProblem);
    this.options.scan?.onReport(assessment.report);
    return assessment;
  }

  /** Returns the roster as it is stored now, with any verdict that a check has added meanwhile. */
  async save(): Promise<Roster> {
    const { nodes } = this.parts;
    const cluster = this.cluster.name;
    const { roster: before } = this.#last;
    const departed = new Set([...before.keys()].filter((name) => !this.#roster.has(name)));
    await nodes.noteDeparted(cluster, departed, { size: before.size, leftAtMs: this.#nowMs });
    this.options.signal?.throwIfAborted();
    if (this.#peers) await nodes.savePeers(cluster, this.#peers);
    return nodes.saveRoster(cluster, this.#roster, departed);
  }
}
