import type { NodeInfo } from '../../node/node.ts';
import type { Platform } from '../../node/platform.ts';
import type { ProfileName } from '../../node/profile.ts';
import type { SignalName } from '../../node/symptom.ts';
import type { Component } from '../../node/target.ts';

/** All that the classifier knows of one kind of program, as data. */
export interface ComponentSpec extends Component {
  /** The more specific first, since RSS follows each of the others. Only RSS is required. */
  readonly signals: Readonly<Partial<Record<SignalName, Signal>>> & { readonly rss: Signal };
  /** The Go profiles that it serves. */
  readonly profiles: Readonly<Partial<Record<ProfileName, ProfileNorms>>>;
  readonly load: LoadSpec;
  readonly code: CodeSpec;
  /** How long a new process takes to pick up its pods and fill its caches. */
  readonly warmUpMs: number;
  /** The live heap of a healthy process, with no margin. */
  readonly leanHeap: { readonly base: number; readonly perPod: number };
  /** The distributions on which it shares a process with other components, and their names. */
  readonly sharedProcessOn: Readonly<Partial<Record<Platform, string>>>;
  /** Its entry among the `systemContainers` of the node's `stats/summary`. */
  readonly systemContainer: string | null;
  /** Its version, where a Node object tells that. */
  readonly versionOn?: (node: NodeInfo) => string | null;
  /** It serves its node's memory figures, and `capture` can save them with its profiles. */
  readonly servesNode?: true;
  /** A figure for it often includes helper processes that its restart leaves running. */
  readonly hasShims?: true;
  /** A larger figure is taken for a sum of parts of this size, whose drifts partly cancel. */
  readonly partBytes?: number;
  /** How much likelier than usual a rise in one of its signals is a leak. */
  readonly odds?: number;
  /** From this size, a critical suspect is alerted on and followed as if it were proven to leak. */
  readonly urgentSuspectBytes?: number;
  /** What frees its leaked memory. */
  readonly remedy: 'restart' | 'none';
}

/** Whom a spec is about, without the norms. */
export function withoutNorms({ id, noun, name, family }: Component): Component {
  return { id, noun, ...(name !== undefined && { name }), ...(family !== undefined && { family }) };
}

/** A measure in which a leak shows, and what to expect of it. */
export interface Signal {
  readonly name: SignalName;
  /** Generous: four or five times what a small pod costs. */
  readonly perPod: number;
  /** Generous too: the most that a process without pods should have. */
  readonly base: number;
  /** A smaller rise is of no interest. */
  readonly least: number;
  /** How far a cache or a cycle usually gets. A steady rise of about twice this is a leak. */
  readonly harmless: number;
}

/** What one function may hold: bytes in a heap profile, or goroutines. */
export interface ProfileNorms {
  readonly base: number;
  readonly perPod: number;
  /** The least gain between two profiles that counts. */
  readonly minGrowth: number;
}

export interface LoadSpec {
  /** How much of a pod each container beyond the pod's first counts as. */
  readonly extraContainer: number;
  /** A function that one goroutine runs for each pod. */
  readonly podWorker: RegExp | null;
  /** The same for each object that it watches for its pods, and how much of a pod that counts as. */
  readonly watch?: { readonly worker: RegExp; readonly pods: number };
  /** The most goroutines that one function may hold, `except` in stacks that pods multiply. */
  readonly apartFromPods?: { readonly limit: number; readonly except: RegExp };
}

/** Patterns for the full names of Go functions. */
export interface CodeSpec {
  /** The project that the component belongs to. Its functions are blamed before a library's. */
  readonly projectName: string;
  readonly project: RegExp;
  /** The project's types and helpers, which allocate and wait on behalf of their callers. */
  readonly helpers: RegExp;
  /** The component's own packages, as opposed to others in a shared process. */
  readonly own: RegExp;
  /** A profile without any such function is of another program. */
  readonly identifying: RegExp;
}
