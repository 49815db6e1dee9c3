import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { Account } from '../../core/node/account.ts';
import { toAccount } from '../../core/node/divide-memory.ts';
import { type Cgroup, type NodeMemory, toNodeMemory } from '../../core/node/node-memory.ts';
import type { Reading } from '../../core/node/reading.ts';
import { EMPTY_SNAPSHOT } from '../../core/node/snapshot.ts';
import { DAY_MS } from '../../core/node/units.ts';
import type { Clock } from '../../platform/system/clock.ts';
import type { NodeChange, NodeSpec } from './node-spec.ts';
import { loadRecording, type Recording, type Summary, type WholeNode } from './recording.ts';

const RECORDED_VERSION = 'v1.34.3';
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** One node and its kubelet: a recording, moved to the present and changed as its spec says. */
export class ReplayedNode {
  readonly address: string;
  readonly clock: Clock;
  readonly addedAtMs: number;
  spec: NodeSpec;
  /** When the kubelet stopped; null while it runs. */
  stoppedAtMs: number | null = null;
  /** Served in place of what the spec says of pods and memory. It outlasts a restart. */
  whole: WholeNode | null = null;
  readonly #uid = randomUUID();
  /** A restart changes the kubelet's recording, but not the node's pods. */
  readonly #first: Recording;
  readonly #firstStartMs: number;
  #gzippedMetrics: Buffer | null = null;

  constructor(spec: NodeSpec, index: number, clock: Clock) {
    this.clock = clock;
    this.addedAtMs = clock.nowMs();
    this.spec = spec;
    this.address = `10.0.${Math.floor(index / 200)}.${11 + (index % 200)}`;
    this.#first = this.recording;
    const { atMs, processStartMs } = this.#first.reading;
    this.#firstStartMs = this.toPresent(processStartMs ?? atMs);
    this.change({});
  }

  get recording(): Recording {
    return loadRecording(this.spec.recording ?? 'healthy-busy', this.spec.snapshot);
  }

  get uid(): string {
    return this.spec.uid ?? this.#uid;
  }

  get version(): string {
    return this.spec.version ?? RECORDED_VERSION;
  }

  get processStartMs(): number {
    return this.spec.processStartMs ?? this.#firstStartMs;
  }

  get createdAtMs(): number {
    return this.spec.createdAtMs ?? this.#firstStartMs - DAY_MS;
  }

  change(change: NodeChange): void {
    this.spec = { ...this.spec, ...change };
    this.#gzippedMetrics = null;
    const { wholeNode } = this.recording;
    if (wholeNode) this.whole = this.#moved(wholeNode);
    const isStopped = this.spec.failure === 'down';
    this.stoppedAtMs = isStopped ? (this.stoppedAtMs ?? this.clock.nowMs()) : null;
  }

  /** Becomes the kubelet that was recorded 45 s after a real restart. */
  comeBack(failure: NodeSpec['failure']): void {
    const recording = 'context-leak-restarted';
    const freedBytes = this.recording.reading.rssBytes - loadRecording(recording).reading.rssBytes;
    const { availableBytes, afterRestart } = this.spec;
    this.change({
      recording,
      snapshot: -1,
      processStartMs: this.clock.nowMs(),
      metrics: { kubelet_running_pods: this.#first.reading.pods ?? 0 },
      availableBytes: availableBytes === undefined ? undefined : availableBytes + freedBytes,
      failure,
      ...afterRestart,
    });
  }

  /** Takes the runtime back to the size at which its recording began. */
  freeRuntime(): void {
    const runtimeBytes = runtimeIn(this.#first.earlierMemory[0]?.memory)?.anonymousBytes;
    const held = this.#systemContainers()?.find(({ name }) => name === 'runtime')?.memory?.rssBytes;
    if (runtimeBytes === undefined || held === undefined) return;
    const { availableBytes } = this.spec;
    this.change({
      runtimeBytes,
      availableBytes: availableBytes && availableBytes + held - runtimeBytes,
    });
  }

  /** The readings that came before the first one served, on the same clock. */
  history(): Reading[] {
    return this.#first.earlier.map((reading) => ({
      ...reading,
      atMs: this.toPresent(reading.atMs),
      processStartMs: this.#firstStartMs,
    }));
  }

  /** The accounts that came before. Where the spec sets the node's memory, only the runtime's differs. */
  accounts(): Account[] {
    const accountOf = (memory: NodeMemory | null): Account | null =>
      toAccount({ ...EMPTY_SNAPSHOT, nodeName: this.spec.name, memory });
    const now = accountOf(toNodeMemory(this.summary()));
    return this.#first.earlierMemory.flatMap(({ atMs: recordedMs, memory }) => {
      const atMs = this.toPresent(recordedMs);
      const [then, runtime] = [accountOf(memory), runtimeIn(memory)];
      if (this.whole && then) return { ...then, atMs };
      if (!now || !runtime) return [];
      const bytes = { ...now.bytes, runtime: runtime.bytes };
      return { ...now, atMs, bytes, runtimeAnonymousBytes: runtime.anonymousBytes ?? null };
    });
  }

  /** Gives it this node's name, and dates on this node's clock. */
  #moved(whole: WholeNode): WholeNode {
    const moved = JSON.stringify(whole)
      .replaceAll(`"${whole.node.metadata?.name}"`, () => JSON.stringify(this.spec.name))
      .replace(TIMESTAMP, (time) => new Date(this.toPresent(Date.parse(time))).toISOString());
    return JSON.parse(moved) as WholeNode;
  }

  /** When a moment of the recording happens here. */
  toPresent(recordedMs: number): number {
    const ageMs = (this.#first.reading.atMs - recordedMs) * (this.spec.stretch ?? 1);
    return Math.round(this.addedAtMs - ageMs);
  }

  metrics(): string {
    const values = { process_start_time_seconds: this.processStartMs / 1000, ...this.spec.metrics };
    const page = Object.entries(values).reduce(
      (text, [name, value]) => text.replace(new RegExp(`^${name} .*`, 'm'), `${name} ${value}`),
      this.recording.metrics
        .replace(`git_version="${RECORDED_VERSION}"`, () => `git_version="${this.version}"`)
        .replace(/(?<=^kubelet_node_name\{node=")[^"]*/m, () => this.spec.name),
    );
    const { evictions } = this.spec;
    if (evictions === undefined) return page;
    // In its place by name, as on a real page.
    const series = `# HELP kubelet_evictions\nkubelet_evictions{eviction_signal="memory.available"} ${evictions}\n`;
    return page.replace(/^(?=# HELP kubelet_[f-z])/m, series);
  }

  gzippedMetrics(): Buffer {
    return (this.#gzippedMetrics ??= gzipSync(this.metrics(), { level: 1 }));
  }

  summary(): Summary {
    if (this.whole) return this.whole.summary;
    const { node } = this.recording.summary;
    const { name: nodeName, capacityBytes, availableBytes } = this.spec;
    const { workingSetBytes = 0, availableBytes: recordedBytes = 0 } = node.memory;
    const capacity = capacityBytes ?? workingSetBytes + recordedBytes;
    const available = availableBytes ?? Math.max(0, capacity - workingSetBytes);
    const memory = { availableBytes: available, workingSetBytes: capacity - available };
    const summaryNode = { ...node, nodeName, memory, systemContainers: this.#systemContainers() };
    return { node: summaryNode, pods: this.podStats() };
  }

  #systemContainers(): Summary['node']['systemContainers'] {
    const recorded = this.recording.summary.node.systemContainers ?? [];
    const { runtimeBytes: bytes } = this.spec;
    if (bytes === undefined) return recorded;
    const runtime = { name: 'runtime', memory: { workingSetBytes: bytes, rssBytes: bytes } };
    return [...recorded.filter(({ name }) => name !== runtime.name), runtime];
  }

  podStats(): Summary['pods'] {
    const named = Object.entries(this.spec.podBytes ?? {});
    return this.#first.summary.pods.map(({ podRef, memory }, index) => {
      const [path = `${podRef.namespace}/load-${this.spec.name}-${index}`, workingSetBytes] =
        named[index] ?? [];
      const [namespace = '', name = ''] = path.split('/');
      return {
        podRef: { namespace, name, uid: `${this.#uid}-${index}` },
        memory: workingSetBytes === undefined ? memory : { workingSetBytes },
      };
    });
  }
}

function runtimeIn(memory: NodeMemory | undefined): Cgroup | undefined {
  return memory?.system.find(({ name }) => name === 'runtime');
}
