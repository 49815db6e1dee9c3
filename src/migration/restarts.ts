import * as z from 'zod';
import { componentOf } from '../core/node/node-process.ts';
import { draftKey } from '../features/restarts/drafts.ts';
import { RESTART_RECORDS } from '../features/restarts/records/tables.ts';
import {
  emptyTally,
  type NodeApproval,
  type Rollout,
  type StandingApproval,
  StandingSchema,
  type Unscoped,
} from '../features/restarts/rules/approval.ts';
import { addToTally, isAlarming, troubleWith } from '../features/restarts/rules/endings.ts';
import { HazardsSchema, NO_HAZARDS } from '../features/restarts/rules/hazards.ts';
import {
  emptyLedger,
  LedgerSchema,
  type LedgerState,
  type Notice,
  NoticeSchema,
} from '../features/restarts/rules/ledger.ts';
import { newRestart } from '../features/restarts/rules/making.ts';
import { EMERGENCY_PENDING } from '../features/restarts/rules/one-node.ts';
import {
  ConsentSchema,
  EmergencySchema,
  OutcomeSchema,
  ProcessSchema,
  type Restart,
  RestartSchema,
  type ShownDiagnosis,
  shownProcessOf,
} from '../features/restarts/rules/restart.ts';
import { willComeBack } from '../features/restarts/views/lines.ts';
import { TextOrNull } from '../platform/store/common-schemas.ts';
import type { OldRecords } from './old-records.ts';

// Format 1 had requests, rollouts and grants, each with its own approvals and its own messages.

/** What a halt had for its node where the ledger itself was in doubt. */
const NO_NODE = 'a lost record of restarts';

const Motive = z
  .object({
    finding: z.string(),
    kubeletVersion: TextOrNull,
    upgradeTo: TextOrNull,
    leak: z
      .object({ title: z.string(), cure: TextOrNull, cause: TextOrNull.default(null) })
      .nullable()
      .default(null),
  })
  .transform(({ finding, kubeletVersion, ...rest }): ShownDiagnosis => ({
    ...rest,
    lead: [],
    text: finding,
    evidence: [],
    bug: null,
    version: kubeletVersion,
  }))
  .nullable()
  .default(null);

/** A warning was one sentence, which ended with the names of up to three pods. */
const OldWarning = z.string().transform((sentence) => {
  const [, text = sentence, list = ''] = /^([^`]*): (`.*)\.$/.exec(sentence) ?? [];
  return { text, names: list.split('`').filter((_, index) => index % 2 === 1) };
});

const Approvable = z.object({
  id: z.string(),
  approvals: z.array(ConsentSchema),
  expiresAtMs: z.number(),
  places: z.array(
    z.object({
      channel: z.string(),
      ts: TextOrNull,
      responseUrl: TextOrNull,
      userId: TextOrNull,
      isSummary: z.boolean().optional(),
    }),
  ),
  revision: z.number(),
  shownRevision: z.number(),
});
type Approvable = z.infer<typeof Approvable>;

const Request = Approvable.extend({
  ...ProcessSchema.shape,
  state: z
    .looseObject({ kind: z.string(), snag: z.string().nullish() })
    .transform(({ snag, ...state }) =>
      state.kind === 'pending'
        ? null
        : RestartSchema.shape.state.parse({ podProblem: snag, ...state }),
    ),
  requestedBy: TextOrNull,
  motive: Motive,
  emergency: EmergencySchema,
  doomed: HazardsSchema.shape.doomed,
  warnings: z.array(OldWarning),
  rolloutId: TextOrNull,
  grant: z.object({ id: z.string(), isCounted: z.boolean() }).optional(),
  ...RestartSchema.pick({ hasSavedProfile: true, launch: true, retry: true }).shape,
  alarm: z.enum(['due', 'sent']).optional(),
});
type Request = z.infer<typeof Request>;

const OldRollout = Approvable.extend({
  state: z.object({
    kind: z.enum(['pending', 'running', 'done']),
    stopped: TextOrNull.default(null),
    atMs: z.number().default(0),
  }),
  steps: z.array(
    ProcessSchema.extend({
      motive: Motive,
      requestId: TextOrNull,
      outcome: OutcomeSchema.nullable(),
    }),
  ),
  stoppedBy: TextOrNull,
  backlog: z
    .object({
      cause: z.string(),
      component: z.enum(['kubelet', 'runtime']),
      motive: Motive,
      size: z.number(),
      taken: z.number(),
      dropped: z.number(),
      droppedRestarts: z.number(),
    })
    .optional(),
});

const Grant = Approvable.extend({
  ...StandingSchema.pick({
    cause: true,
    title: true,
    component: true,
    selector: true,
    untilMs: true,
    unforeseen: true,
    isExpiryTold: true,
    asked: true,
  }).shape,
  plan: StandingSchema.shape.plan.omit({ entries: true, length: true }),
  requestedBy: z.string(),
  state: z.object({
    kind: z.enum(['pending', 'active', 'suspended', 'done']),
    reason: TextOrNull.default(null),
    by: TextOrNull.default(null),
    atMs: z.number().default(0),
  }),
  nodes: z.number(),
  restarts: z.number(),
  freedBytes: z.number(),
  latest: z.array(z.object({ node: z.string(), atMs: z.number(), figures: z.string() })),
  notices: z.array(z.looseObject({ id: z.number() })),
});

export const OldLedger = LedgerSchema.pick({
  cluster: true,
  pause: true,
  hold: true,
  launches: true,
  launchCount: true,
  outbox: true,
  sequence: true,
}).extend({
  halt: z.object({ node: z.string() }).nullable(),
  isLossUntold: z.boolean().optional(),
  requests: z.array(Request),
  rollouts: z.array(OldRollout),
  // fae190a kept here what c082136 must not see.
  guardedRequests: z.array(Request).default([]),
  guardedRollouts: z.array(OldRollout).default([]),
  grants: z.array(Grant).default([]),
});

function approvalOf(item: Approvable, nodes: number): Unscoped {
  const last = item.places.at(-1);
  return {
    id: item.id,
    requestedBy: null,
    consents: item.approvals,
    state: { kind: 'pending', expiresAtMs: item.expiresAtMs },
    tally: emptyTally(nodes),
    wait: null,
    place: last ? { channel: last.channel, ts: last.ts } : null,
  };
}

function nodeApprovalOf(request: Request): NodeApproval {
  const { state, requestedBy, emergency, motive } = request;
  const approval = approvalOf(request, 1);
  const ended =
    state?.kind === 'done' &&
    ({ kind: 'ended', reason: null, by: null, atMs: state.atMs } as const);
  return {
    ...approval,
    ...shownProcessOf({ ...request, diagnosis: motive }),
    scope: 'node',
    state: state ? ended || { kind: 'active' } : approval.state,
    requestedBy,
    emergency,
    outcome: null,
  };
}

/** None for a request that is pending, which is only an approval now. */
function restartOf(request: Request): Restart[] {
  const {
    id,
    state,
    approvals: consents,
    grant,
    rolloutId,
    emergency,
    hasSavedProfile,
    launch,
    retry,
    motive,
  } = request;
  if (!state) return [];
  const scope = grant ? 'cause' : rolloutId ? 'list' : 'node';
  const approval = { id: grant?.id ?? rolloutId ?? id, scope, consents } as const;
  // A rollout took over a node's request with its warnings, which the rollout's offer may have lacked.
  const warnings = scope === 'node' ? request.warnings : [];
  const restart = newRestart(id, { ...request, warnings, diagnosis: motive }, approval);
  return [{ ...restart, state, emergency, hasSavedProfile, launch, retry }];
}

function rolloutOf(old: z.infer<typeof OldRollout>, requests: readonly Request[]): Rollout {
  const { steps, backlog } = old;
  const { size = 0, taken = 0, dropped = 0, droppedRestarts = 0 } = backlog ?? {};
  const diagnoses = [...steps, backlog].flatMap((each) =>
    each && willComeBack(each.motive) ? (each.motive ?? []) : [],
  );
  const rollout: Rollout = {
    ...approvalOf(old, dropped + steps.length + size - taken),
    scope: 'list',
    component: componentOf(backlog ?? steps[0] ?? {}),
    order: steps.map(({ node }) => node),
    leftOut: [],
    diagnoses: diagnoses.slice(0, 1),
    // Nothing recorded which warnings its offer showed, so none counts as accepted.
    waiting: steps
      .filter(({ requestId, outcome }) => !requestId && !outcome)
      .map((step) => shownProcessOf({ ...step, ...NO_HAZARDS, diagnosis: step.motive })),
    backlog: backlog ? { cause: backlog.cause, warnings: [], size, taken } : null,
  };
  Object.assign(rollout.tally, { over: dropped, restarted: droppedRestarts });
  for (const { node, requestId, outcome } of steps) {
    // A request that needed approving again has an approval of its own now.
    const isApart = requests.some(({ id, state }) => id === requestId && !state);
    const ending =
      outcome ?? (isApart ? ({ kind: 'refused', problem: EMERGENCY_PENDING } as const) : null);
    if (ending) addToTally({ nowMs: 0 }, rollout, node, ending);
  }
  return { ...rollout, state: stateOf(old) ?? rollout.state };
}

/** Null while it is pending. */
function stateOf({
  state: { kind, stopped, atMs },
  steps,
  stoppedBy: by,
}: z.infer<typeof OldRollout>): Rollout['state'] | null {
  if (kind === 'done') return { kind: 'ended', reason: stopped, by, atMs };
  const troubled = steps.find(({ outcome }) => outcome && isAlarming(outcome));
  const reason = troubled ? `It stopped at \`${troubled.node}\`.` : by && 'It was stopped.';
  if (reason) return { kind: 'stopping', reason, by, atMs };
  return kind === 'running' ? { kind: 'active' } : null;
}

function standingOf(grant: z.infer<typeof Grant>, requests: readonly Request[]): StandingApproval {
  const { cause, title, component, selector, untilMs, unforeseen, isExpiryTold, asked, state } =
    grant;
  const approval: StandingApproval = {
    ...approvalOf(grant, grant.nodes),
    scope: 'cause',
    requestedBy: grant.requestedBy,
    cause,
    title,
    component,
    selector,
    untilMs,
    unforeseen,
    isExpiryTold,
    asked,
    leftOut: [],
    plan: { ...grant.plan, entries: [], length: 0 },
  };
  const { kind } = state;
  if (kind === 'active') approval.state = { kind };
  else if (kind !== 'pending')
    approval.state = { ...state, kind: kind === 'done' ? 'ended' : kind };
  const latest = grant.latest.map(({ figures, ...each }) => ({
    ...each,
    kind: 'restarted',
    didHarm: false,
    text: figures,
  }));
  Object.assign(approval.tally, {
    over: grant.restarts,
    restarted: grant.restarts,
    freedBytes: grant.freedBytes,
    latest,
  });
  // It took note of an outcome only at the next pass, which may not have come.
  for (const { node, state: last, grant: under } of requests) {
    if (under?.id !== grant.id || under.isCounted || last?.kind !== 'done') continue;
    addToTally({ nowMs: last.atMs }, approval, node, last.outcome);
    const trouble = troubleWith(last.outcome);
    if (trouble && kind === 'active') {
      approval.state = {
        kind: 'suspended',
        reason: `The restart of \`${node}\` ${trouble}.`,
        by: null,
        atMs: last.atMs,
      };
    }
  }
  return approval;
}

function alarmOf(request: Request): Notice[] {
  const { id, node, component, approvals: consents, state, rolloutId } = request;
  // c082136 had no `alarm`, and told of a failure when it rewrote its message.
  const isDue = request.alarm ? request.alarm === 'due' : request.shownRevision < request.revision;
  if (!isDue || state?.kind !== 'done' || state.outcome.kind !== 'failed') return [];
  const {
    atMs,
    outcome: { reason },
  } = state;
  return [{ kind: 'failed', approvalId: rolloutId ?? id, atMs, node, component, consents, reason }];
}

export function ledgerOf(value: unknown): { ledger: LedgerState; items: Approvable[] } {
  const { halt, isLossUntold, guardedRequests, guardedRollouts, grants, ...old } =
    OldLedger.parse(value);
  const { requests: plainRequests, rollouts: plainRollouts, ...same } = old;
  const [requests, rollouts] = [
    [...plainRequests, ...guardedRequests],
    [...plainRollouts, ...guardedRollouts],
  ];
  const single = requests.filter(({ state, grant, rolloutId }) => !state || !(grant ?? rolloutId));
  const ledger: LedgerState = {
    ...same,
    halt: halt?.node === NO_NODE ? { node: null, loss: { kind: 'store' } } : halt,
    approvals: [
      ...single.map(nodeApprovalOf),
      ...rollouts.map((rollout) => rolloutOf(rollout, requests)),
      ...grants.map((grant) => standingOf(grant, requests)),
    ],
    restarts: requests.flatMap(restartOf),
    notices: [
      ...(isLossUntold ? [{ kind: 'loss', atMs: null } as const] : []),
      ...requests.flatMap(alarmOf),
      ...grants.flatMap(({ id, notices }) =>
        notices.map((notice) => NoticeSchema.parse({ ...notice, approvalId: id, atMs: notice.id })),
      ),
    ],
  };
  const isSettled = (item: Approvable & { state: { kind: string } | null }): boolean =>
    item.state?.kind === 'done' && item.shownRevision >= item.revision;
  return {
    ledger,
    items: [...requests, ...rollouts, ...grants].filter((item) => !isSettled(item)),
  };
}

export async function migrateRestarts(old: OldRecords): Promise<void> {
  const { ledgers, drafts } = RESTART_RECORDS;
  await old.convert(ledgers, (value) => ledgerOf(value).ledger);
  // Where there was no ledger, a replica of an older release would begin one of its own.
  for (const cluster of old.clusters) await old.add(ledgers, cluster, emptyLedger(cluster));
  await old.drop('draft', async (value, key) => {
    const { request, requestId } = OldDraft.parse(value);
    const cluster = key.slice(0, key.lastIndexOf('/'));
    await old.add(drafts, draftKey(cluster, request.id), {
      approval: nodeApprovalOf(request),
      usedFor: requestId,
    });
  });
  for (const name of ['latest-draft', 'button-posts', 'post-content']) await old.drop(name);
}

export const OldDraft = z.object({ request: Request, requestId: TextOrNull });
