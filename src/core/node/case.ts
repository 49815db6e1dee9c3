import type { Diagnosis, Leak, Severity } from './diagnosis.ts';
import type { Symptom } from './symptom.ts';
import { type Component, componentKey } from './target.ts';

/** One component's latest leak on one node. It outlives the process, to tell a restart from a fix. */
export interface Case {
  readonly component: Component;
  /**
   * `leaking` lasts as long as the process that leaked, even if the leak ceases to show. `freed` is
   * after that process has gone, by a restart or with its machine.
   */
  readonly state: 'suspected' | 'leaking' | 'freed' | 'fixed';
  /** Whether the last verdict that could tell showed the leak. */
  readonly isShowing: boolean;
  /** The present one last. There are several if evidence named the leak more closely. */
  readonly causes: readonly string[];
  readonly peak: Severity;
  readonly suspectedAtMs: number | null;
  /** When a restart of the leaking process was last seen. A replaced machine is no restart. */
  readonly restartedAtMs: number | null;
  /** The leak has been back within minutes of a restart. */
  readonly restartFails: boolean;
  /** How long the component must stay healthy, where no profile can prove a fix. */
  readonly patienceMs: number;
  readonly healthySinceMs: number | null;
  readonly fixedBy: 'proof' | 'time' | null;
  /** Null until a verdict has said `leak`. */
  readonly last: LastSeen | null;
}

/** The leaking process at its last verdict, from which the next process's course is foreseen. */
export interface LastSeen extends Pick<Diagnosis, 'version'> {
  readonly leak: Leak;
  readonly rssBytes: number;
  readonly goroutines: number | null;
  readonly uptimeMs: number | null;
  readonly bytesPerDay: number | null;
  /** The RSS at which the node would evict pods, where its room is known. */
  readonly evictionRssBytes: number | null;
}

/** A step in a case. A node's timeline is made of these. */
export interface Transition extends Pick<Diagnosis, 'component' | 'severity' | 'version'> {
  readonly atMs: number;
  /** `ended` is a leak that ceased to show without a restart. */
  readonly event: 'suspected' | 'likely' | 'proven' | 'worsened' | 'ended' | 'freed' | 'fixed';
  /** The names by which alerts and snoozes know the leak. */
  readonly causes: readonly string[];
  /** Null for good news, unless that is quoted from a record that kept only its sentence. */
  readonly symptom: Symptom | null;
  readonly fixedBy: Case['fixedBy'];
}

/** Whether it has leaked, and nothing has shown that to be fixed. */
export function isOpen({ state }: Case): boolean {
  return state === 'leaking' || state === 'freed';
}

export function caseOf(cases: readonly Case[], component: Component): Case | null {
  return cases.find((each) => componentKey(each.component) === componentKey(component)) ?? null;
}
