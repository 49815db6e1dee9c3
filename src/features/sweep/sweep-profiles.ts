import pMap from 'p-map';
import pTimeout from 'p-timeout';
import { entriesFor, isAffectedVersion } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import { causeOf } from '../../core/node/cause.ts';
import { attempt } from '../../core/node/problem.ts';
import { kubeletOf } from '../../core/node/report.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { assess, type Assessment, fullProbe, type TrackedNode } from '../nodes/index.ts';
import type { Backfill } from './backfill.ts';
import { type AnsweredNode, chooseToProfile, roundMs } from './rules/triage.ts';
import type { SweepParts, SweepRun } from './sweep-run.ts';

/** Profiles that hang hold up a sweep's alerts by no more than these two together. */
const PROFILE_PATIENCE_MS = 5 * SECOND_MS;
const MAX_SLOW_PROFILES = 2;
const SCANNED_AT_ONCE = 4;

const NO_PAST = { history: () => Promise.resolve({ readings: [] }) };

/** Takes the profiles that would tell the most, and judges those nodes again. */
export async function profileSome(run: SweepRun, backfill: Backfill): Promise<void> {
  const { cluster } = run;
  const { catalogue, nodes, clock } = run.parts;
  if (!cluster.config.WATCH.includes('kubelet')) return;
  // Without profiles, a full measurement still finds how much room a leak has left.
  const isWorthIt = ({ brief }: TrackedNode): boolean =>
    cluster.config.KUBELET_ACCESS === 'proxy' || kubeletOf(brief).verdict !== 'healthy';

  // One at a time: decoding holds the event loop for tens of milliseconds, and two would add up.
  let slow = 0;
  for (const answer of await choose(run, isWorthIt)) {
    const { node, tracked, latest } = answer;
    // Noted first, so that a node that does not answer has had its turn too.
    run.note(answer, { profiled: latest });
    const probe = fullProbe({ cluster, node }, clock, tracked.backfilled ? NO_PAST : backfill);
    const measuring = probe.measure();
    const started = { ...probe, measure: () => measuring };
    if (await pTimeout(measuring, { milliseconds: PROFILE_PATIENCE_MS, message: false })) {
      await keepProfiles(run.parts, await run.record(started));
      continue;
    }
    // Its answer is recorded when it comes, as a check's would be, and the alerts do not wait.
    const late = assess({ catalogue, repository: nodes }, started);
    void attempt(late.then((assessment) => keepProfiles(run.parts, assessment)));
    if (++slow === MAX_SLOW_PROFILES) return;
  }
}

/** For a scan, where no alert waits and no command has to get in between. */
export async function profileAll(run: SweepRun): Promise<void> {
  const measure = async ({ node }: AnsweredNode): Promise<void> => {
    await run.record(fullProbe({ cluster: run.cluster, node }, run.parts.clock));
    run.options.scan?.progress?.step();
  };
  await pMap(await choose(run, () => true), measure, { concurrency: SCANNED_AT_ONCE });
}

async function choose(
  run: SweepRun,
  isWorthIt: (tracked: TrackedNode) => boolean,
): Promise<AnsweredNode[]> {
  const { config, catalogue } = run.parts;
  if (config.SWEEP_MAX_PROFILES === 0) return [];
  const candidates = run.answers
    .map((answer) => ({ ...answer, tracked: run.current(answer) }))
    .filter(({ node, tracked }) => !node.leaving && isWorthIt(tracked));
  const entries = entriesFor(catalogue, SPECS.kubelet);
  const versions = new Set(candidates.map(({ tracked }) => kubeletOf(tracked.brief).version));
  const affected = new Set([...versions].filter((each) => isAffectedVersion(entries, each)));
  return chooseToProfile(candidates, {
    max: config.SWEEP_MAX_PROFILES,
    roundMs: roundMs(config.SWEEP_INTERVAL),
    isAffected: (version) => affected.has(version),
  });
}

async function keepProfiles(
  { leakProfiles, clock }: SweepParts,
  { report, raw }: Assessment,
): Promise<void> {
  const { node, leak } = kubeletOf(report);
  if (!leak || !leakProfiles) return;
  // A store with no room for a profile may still have room for the verdicts.
  await attempt(
    leakProfiles.save({ cluster: report.cluster, node, cause: causeOf(leak) }, raw, clock.nowMs()),
  );
}
