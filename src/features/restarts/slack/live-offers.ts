import * as z from 'zod';
import { SECOND_MS } from '../../../core/node/units.ts';
import { message } from '../../../platform/slack/views/blocks.ts';
import { type LeakingProcess, leakingProcesses } from '../../nodes/index.ts';
import type { RestartsParts } from '../parts.ts';
import { isFinal, type Progress } from '../rules/report.ts';
import { ProcessSchema } from '../rules/restart.ts';
import { EXPIRED_BUTTON, LIVE_OFFER, LIVE_REVIEW, reviewBlock } from '../views/offer.ts';
import { restartBlocks } from '../views/restart.ts';

/** Counting reads every node of a cluster, so all its messages share one count for this long. */
const COUNT_MAX_AGE_MS = 30 * SECOND_MS;

/** Keeps the restart buttons in summaries, alerts and digests true. */
export function registerLiveOffers({ messages, access, approvalsOf, nodes }: RestartsParts): void {
  messages.register({
    name: LIVE_OFFER,
    subject: z.object({
      cluster: z.string(),
      id: z.string(),
      process: ProcessSchema,
      isShared: z.boolean(),
    }),
    async render({ cluster, id, process, isShared }, { sentAtMs }) {
      if (!access.clusterNames.includes(cluster)) return null;
      const report = await approvalsOf({ name: cluster }).find(id, { process, sinceMs: sentAtMs });
      if (report?.scope !== 'node' || isExpired(report.progress))
        return { view: message('', [EXPIRED_BUTTON]) };
      const view = message('', restartBlocks(report, { isShared }));
      return isFinal(report) ? { view } : { view, changes: 'later' };
    },
  });

  const leakingIn = new Map<string, { atMs: number; all: Promise<LeakingProcess[]> }>();
  messages.register({
    name: LIVE_REVIEW,
    subject: z.object({ cluster: z.string(), cause: z.string() }),
    async render({ cluster, cause }, { sentAtMs }) {
      if (!access.clusterNames.includes(cluster)) return null;
      const { state, policy, nowMs } = await approvalsOf({ name: cluster }).ledger();
      if (nowMs - sentAtMs > policy.RESTART_REQUEST_TTL)
        return { view: message('', [reviewBlock(cluster, cause, null)]) };
      let known = leakingIn.get(cluster);
      if (!known || known.atMs < sentAtMs || Math.abs(nowMs - known.atMs) > COUNT_MAX_AGE_MS) {
        known = { atMs: nowMs, all: nodes.roster(cluster).then(leakingProcesses) };
        leakingIn.set(cluster, known);
      }
      // A node's record hears of its restart only at the next measurement.
      const launchedAtMs = new Map(state.launches.map(({ node, atMs }) => [node, atMs]));
      const waiting = (await known.all).filter(
        (each) => each.cause === cause && each.processStartMs > (launchedAtMs.get(each.node) ?? -1),
      );
      return { view: message('', [reviewBlock(cluster, cause, waiting.length)]), changes: 'later' };
    },
  });
}

function isExpired(progress: Progress): boolean {
  return progress.kind === 'done' && progress.outcome.kind === 'expired';
}
