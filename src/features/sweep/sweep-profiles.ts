import { entriesFor, isAffectedVersion } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import { causeOf } from '../../core/node/diagnosis.ts';
import { attempt } from '../../core/node/problem.ts';
import { kubeletOf } from '../../core/node/report.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import { assess, type Assessment, chooseToProfile, fullProbe, roundMs } from '../nodes/index.ts';
import { type Answer, record, type Run } from './sweep-run.ts';

/** Profiles that hang hold up a sweep's alerts by no more than these two together. */
const PROFILE_PATIENCE_MS = 5 * SECOND_MS;
const MAX_SLOW_PROFILES = 2;

/** Takes the profiles that would tell the most, and judges those nodes again. */
export async function profile(run: Run, answers: readonly Answer[]): Promise<void> {
  const { config, cluster, roster, clock } = run;
  if (config.SWEEP_MAX_PROFILES === 0 || !cluster.config.WATCH.includes('kubelet')) return;
  // Without profiles, a full look still finds how much room a leak has left.
  const hasProfiles = cluster.config.KUBELET_ACCESS === 'proxy';
  const candidates = answers
    .filter(({ node }) => !node.leaving)
    .map((answer) => ({ ...answer, tracked: roster.get(answer.node.name) ?? answer.tracked }))
    .filter(({ tracked }) => hasProfiles || kubeletOf(tracked.brief).verdict !== 'healthy');
  const catalogue = entriesFor(run.catalogue, SPECS.kubelet);
  const versions = new Set(candidates.map(({ tracked }) => kubeletOf(tracked.brief).version));
  const affected = new Set([...versions].filter((each) => isAffectedVersion(catalogue, each)));
  await ownTurn();
  const chosen = chooseToProfile(candidates, {
    max: config.SWEEP_MAX_PROFILES,
    roundMs: roundMs(config.SWEEP_INTERVAL),
    isAffected: (version) => affected.has(version),
  });

  // One at a time: decoding holds the event loop for tens of milliseconds, and two would add up.
  let slow = 0;
  for (const { node, tracked, vitals } of chosen) {
    // Noted first, so that a node that does not answer has had its turn too.
    roster.set(node.name, { ...tracked, profiled: vitals });
    const probe = fullProbe({ cluster, node }, clock, run.backfill);
    const measuring = probe.measure();
    const started = { ...probe, measure: () => measuring };
    if (await endsWithin(PROFILE_PATIENCE_MS, measuring)) {
      await keepProfiles(run, await record(run, started));
      continue;
    }
    // Its answer is recorded when it comes, as a check's would be, and the alerts do not wait.
    const late = assess({ catalogue: run.catalogue, repository: run.nodes }, started);
    void attempt(late.then((assessment) => keepProfiles(run, assessment)));
    if (++slow === MAX_SLOW_PROFILES) return;
  }
}

async function keepProfiles(
  { cluster, leakProfiles, clock }: Run,
  { report, raw }: Assessment,
): Promise<void> {
  const { node, leak } = kubeletOf(report);
  if (!leak) return;
  // A store with no room for a profile may still have room for the verdicts.
  await attempt(
    leakProfiles.save({ cluster: cluster.name, node, cause: causeOf(leak) }, raw, clock.nowMs()),
  );
}

function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, false);
    work.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
  });
}
