import { z } from 'zod';
import { RESTART_RECORDS } from '../features/restarts/records/tables.ts';
import { emptyLedger } from '../features/restarts/rules/ledger.ts';
import { OldRecords } from './old-records.ts';

const NO_NODE = 'a lost record of restarts';

const Request = z
  .looseObject({
    state: z.looseObject({
      snag: z.string().nullish(),
      outcome: z.looseObject({ kind: z.string() }).optional(),
    }),
    warnings: z.array(z.string()),
    revision: z.number(),
    shownRevision: z.number(),
  })
  .transform(({ state: { snag, ...state }, warnings, ...request }) => ({
    // Without an `alarm` of its own, a failure was told when its message was rewritten.
    ...(state.outcome?.kind === 'failed' && {
      alarm: request.shownRevision < request.revision ? 'due' : 'sent',
    }),
    ...request,
    state: snag === undefined ? state : { ...state, podProblem: snag },
    warnings: warnings.map(splitWarning),
  }));

/** A warning was one sentence, which ended with the names of up to three pods. */
function splitWarning(sentence: string): { text: string; names: string[] } {
  const [, text = sentence, list = ''] = /^([^`]*): (`.*)\.$/.exec(sentence) ?? [];
  return { text, names: list.split('`').filter((_, index) => index % 2 === 1) };
}

/** Nothing recorded which warnings its offer showed, so none counts as accepted. */
const Rollout = z
  .looseObject({ steps: z.array(z.looseObject({})), backlog: z.looseObject({}).optional() })
  .transform(({ steps, backlog, ...rollout }) => ({
    ...rollout,
    steps: steps.map((step) => ({ ...step, warnings: [] })),
    backlog: backlog && { ...backlog, warnings: [], passedOver: [] },
  }));

const Ledger = z
  .looseObject({
    halt: z.object({ node: z.string() }).nullable(),
    requests: z.array(Request),
    rollouts: z.array(Rollout),
    guardedRequests: z.array(Request).default([]),
    guardedRollouts: z.array(Rollout).default([]),
    grants: z.array(z.unknown()).default([]),
  })
  .transform(({ halt, requests, rollouts, guardedRequests, guardedRollouts, ...ledger }) => ({
    ...ledger,
    halt: halt?.node === NO_NODE ? { node: null, loss: { kind: 'store' } } : halt,
    requests: [...requests, ...guardedRequests],
    rollouts: [...rollouts, ...guardedRollouts],
  }));

const Draft = z.looseObject({ request: Request });

export async function migrateRestarts(old: OldRecords): Promise<void> {
  await old.convert(RESTART_RECORDS.ledgers, (ledger) => Ledger.parse(ledger));
  // Where there was no ledger, a replica of an older release would begin one of its own.
  for (const cluster of old.clusters)
    await old.add(RESTART_RECORDS.ledgers, cluster, emptyLedger(cluster));
  await old.convert(RESTART_RECORDS.drafts, (draft) => Draft.parse(draft));
}
