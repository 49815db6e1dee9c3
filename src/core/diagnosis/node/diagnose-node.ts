import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { Advice } from '../../node/advice.ts';
import { type Diagnosis, severityRank } from '../../node/diagnosis.ts';
import type { Missing } from '../../node/evidence.ts';
import { hasProblem, shortageAmong } from '../../node/node-problem.ts';
import { platformOf } from '../../node/platform.ts';
import type { PodIncident } from '../../node/pod-incidents.ts';
import {
  blamedOf,
  isUnwell,
  type NodeReport,
  type RuntimeVersion,
  withStatus,
} from '../../node/report.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import type { ComponentId } from '../../node/target.ts';
import { SECOND_MS } from '../../node/units.ts';
import { entriesFor, upgradeFor } from '../catalogue.ts';
import { diagnose, type DiagnoseInput } from '../diagnose.ts';
import { nodeMemoryOf } from '../node-state.ts';
import { NODE_MEMORY, SEVERITY } from '../thresholds.ts';
import { statementOf, workloadGrowthPerDay } from './accounts.ts';
import { type OtherSubject, otherSubjects } from './other-subjects.ts';
import { isRuntimeStuck } from './problems.ts';
import { shortageOf } from './shortage.ts';
import type { Siblings } from './siblings.ts';

/** The kubelet's input, and what is known of the node around it. */
export interface NodeInput extends DiagnoseInput {
  /** Oldest first, with the snapshot's own if it has one. */
  readonly accounts: readonly Account[];
  readonly incidents: readonly PodIncident[];
  readonly siblings: Siblings;
  /** Which components to judge besides the kubelet. */
  readonly components: readonly ComponentId[];
}

/** The report on a node, with a verdict on every component that has a figure, well or not. */
export function diagnoseNode(input: NodeInput): NodeReport {
  const { snapshot, history = [], incidents } = input;
  const ageMs = (snapshot.observedAtMs ?? 0) - (input.accounts.at(-1)?.atMs ?? 0);
  const accounts = ageMs <= NODE_MEMORY.accountGoodForMs ? input.accounts : [];
  const account = accounts.at(-1) ?? null;
  const kubeletInput = isRuntimeStuck(snapshot)
    ? { ...input, snapshot: blamingRuntime(snapshot) }
    : input;

  const alone = diagnose(kubeletInput);
  const judged = judgeOthers(input, accounts);
  const unwell = judged.filter(({ diagnosis }) => isUnwell(diagnosis));
  // Each forecast must count what the others take, and that is known only after a first pass.
  const total =
    sum([alone, ...unwell.map(({ diagnosis }) => diagnosis)].map(growthOf)) +
    workloadGrowthPerDay(accounts);
  const besides = (diagnosis: Diagnosis): number => total - growthOf(diagnosis);
  const kubelet =
    alone.forecast && besides(alone) > 0
      ? diagnose({ ...kubeletInput, othersBytesPerDay: besides(alone) })
      : alone;
  const others = unwell
    .map(({ subject, diagnosis }) => judgeOther(input, subject, besides(diagnosis)))
    .sort(worstOtherFirst);
  const shortage = shortageOf({ snapshot, history, accounts, incidents }, [kubelet, ...others]);
  // A vendor's build can carry one fix under an affected version's number, and have the other bugs.
  const fixedId = kubelet.fix?.status === 'verified' ? kubelet.fix.id : null;
  const bugs = entriesFor(input.catalogue, input.spec).filter(({ id }) => id !== fixedId);
  const own = {
    ...kubelet,
    // A kubelet that does not answer still has a version.
    upgradeTo: upgradeFor(bugs, snapshot.version),
    advice: adviceOn(kubelet, shortage, others),
    missing: [...kubelet.missing, ...missingOfNode(snapshot, account)],
  };
  const well = judged.map(({ diagnosis }) => diagnosis).filter((each) => !isUnwell(each));
  return withStatus({
    cluster: snapshot.cluster ?? '',
    node: own.node,
    observedAt: own.observedAt,
    ...shortage,
    runtime: runtimeVersionOf(input),
    ...(snapshot.node && {
      system: { os: snapshot.node.osImage || null, kernel: snapshot.node.kernelVersion },
    }),
    memory: nodeMemoryOf(snapshot),
    account: statementOf(accounts),
    components: [own, ...others, ...well],
  });
}

function runtimeVersionOf({ snapshot, catalogue }: NodeInput): RuntimeVersion | null {
  const runtime = snapshot.node?.runtime;
  if (!runtime) return null;
  const entries = entriesFor(catalogue, { id: 'runtime', name: runtime.name });
  return { ...runtime, upgradeTo: upgradeFor(entries, runtime.version) };
}

function judgeOthers(
  input: NodeInput,
  accounts: readonly Account[],
): { subject: OtherSubject; diagnosis: Diagnosis }[] {
  return otherSubjects(input.snapshot, accounts)
    .filter(({ spec }) => input.components.includes(spec.id))
    .map((subject) => ({ subject, diagnosis: judgeOther(input, subject, 0) }))
    .filter(
      ({ subject, diagnosis }) =>
        !subject.mayBeCache || !isUnwell(diagnosis) || threatensEvictions(diagnosis),
    );
}

/** Logs fill the cache on most nodes, for days on end. */
function threatensEvictions({ forecast }: Diagnosis): boolean {
  return forecast !== null && forecast.latestSeconds * SECOND_MS < SEVERITY.high.evictionWithinMs;
}

function judgeOther(
  { catalogue, siblings }: NodeInput,
  { spec, snapshot, history, mayBeCache }: OtherSubject,
  othersBytesPerDay: number,
): Diagnosis {
  const isLarge = (snapshot.reading?.rssBytes ?? 0) >= NODE_MEMORY.comparedWithSiblingsBytes;
  const peers = isLarge && spec.family !== undefined ? siblings[spec.family] : null;
  const found = diagnose({ spec, snapshot, history, peers, catalogue, othersBytesPerDay });
  if (found.verdict === 'healthy') return { ...found, evidence: [], advice: [], missing: [] };
  const { component, upgradeTo } = found;
  const isLeak = found.leak !== null && !mayBeCache;
  const known = found.advice.filter(({ kind }) => kind === 'version-affected' || kind === 'caveat');
  const restartHelps = spec.remedy === 'none' ? false : null;
  return {
    ...found,
    verdict: isLeak ? 'leak' : 'suspect',
    leak: isLeak ? { ...found.leak, component, restartHelps, upgradeTo } : null,
    evidence: found.evidence.filter(({ kind }) => kind !== 'node-memory'),
    advice: [
      isLeak || spec.remedy === 'none' || found.severity === 'critical'
        ? { kind: 'other-remedy', isCache: mayBeCache }
        : (found.advice.find(({ kind }) => kind === 'watch') ?? { kind: 'watch' }),
      ...known,
    ],
    missing: [],
  };
}

/** Memory that is measured to grow now. */
function growthOf({ growth }: Diagnosis): number {
  return growth?.of === 'rss' ? growth.bytesPerDay : 0;
}

function worstOtherFirst(a: Diagnosis, b: Diagnosis): number {
  return (
    Number(b.verdict === 'leak') - Number(a.verdict === 'leak') ||
    severityRank(b.severity) - severityRank(a.severity) ||
    growthOf(b) - growthOf(a)
  );
}

const WAITS_FOR_RUNTIME = {
  code: 'runtime-down',
  cause:
    "The kubelet's metrics and memory figures wait for the container runtime, which does not answer.",
  next: 'They come back with the runtime.',
};

/** A kubelet that waits for its runtime looks frozen, and restarting it would mend nothing. */
function blamingRuntime(snapshot: Snapshot): Snapshot {
  const gaps = snapshot.gaps.map((gap) =>
    gap.problem.code === 'kubelet-frozen' ? { ...gap, problem: WAITS_FOR_RUNTIME } : gap,
  );
  return { ...snapshot, gaps };
}

/** What explains the node's trouble comes first: a runtime that is down, its cause, or the kubelet's leak. */
function adviceOn(
  kubelet: Diagnosis,
  { problems, cause }: Pick<NodeReport, 'problems' | 'cause'>,
  others: readonly Diagnosis[],
): Advice[] {
  const { advice, verdict, evidence } = kubelet;
  const isRuntimeDown = hasProblem(problems, 'runtime-down');
  const shortage = shortageAmong(problems);
  const forNode = problems
    .filter(({ code }) => code !== 'not-ready' || !isRuntimeDown)
    .filter((problem) => !cause || !shortageAmong([problem]))
    .filter((problem) => problem === shortage || !shortageAmong([problem]))
    .map((problem): Advice => ({ kind: 'node-problem', problem }));
  if (isRuntimeDown) return [...forNode, ...advice];
  // A component that is unwell has advice of its own.
  if (cause && !blamedOf({ cause, components: [kubelet, ...others] })) {
    const own = advice.filter(({ kind }) => kind !== 'restart-now');
    return [{ kind: 'look-elsewhere', cause }, ...forNode, ...own];
  }
  if (verdict !== 'healthy') return [...advice, ...forNode];
  const isExplained =
    evidence[0]?.kind === 'grew-with-pods' && advice.length + problems.length + others.length === 0;
  return isExplained ? [{ kind: 'nothing-to-do' }] : [...forNode, ...advice];
}

/** Elsewhere the flag is not the way, or the runtime is in the kubelet's cgroup. */
function missingOfNode({ memory, node }: Snapshot, account: Account | null): Missing[] {
  const isFromSummary = !!memory && memory.system.some(({ name }) => name === 'kubelet');
  const takesFlag =
    !node ||
    (platformOf(node) === 'plain' && (node.runtime?.name ?? 'containerd') === 'containerd');
  return isFromSummary && takesFlag && account?.bytes.runtime === null
    ? [{ kind: 'no-runtime-group' }]
    : [];
}
