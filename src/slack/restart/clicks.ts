import type { Cluster } from '../../cluster/cluster.ts';
import { ProblemError, attempt, problemOf } from '../../problem.ts';
import { CLOSED } from '../../restart/decisions.ts';
import type { Desk } from '../../restart/desk.ts';
import type { About } from '../../restart/ledger.ts';
import type { Place, Request, Rollout } from '../../restart/request.ts';
import type { Exchange } from '../exchange.ts';
import { notice } from '../views/blocks.ts';
import type { DeskOf } from './offers.ts';
import { requestView } from './request-view.ts';
import { rolloutView } from './rollout-view.ts';

export interface Pressed {
  readonly value: string;
  /** The button is in a digest or an alert, which must not be rewritten. */
  readonly isShared: boolean;
}

export async function approveClick(
  deskOf: DeskOf,
  exchange: Exchange,
  pressed: Pressed,
): Promise<void> {
  const [id = '', confirmed] = pressed.value.split('.');
  const { cluster, desk, item } = await locate(deskOf, exchange, id);
  await requireApproverOnRecord(desk, exchange, cluster, item);
  const refusal = await desk.approve(id, {
    by: exchange.userId,
    confirmed,
    place: placeOf(exchange, pressed),
  });
  if (refusal) throw new ProblemError(refusal);
  if (pressed.isShared) await postStatus(desk, exchange, cluster, id);
}

/** Anyone may: calling a restart off is never the unsafe choice. */
export async function callOffClick(
  deskOf: DeskOf,
  exchange: Exchange,
  pressed: Pressed,
): Promise<void> {
  const { desk } = await locate(deskOf, exchange, pressed.value);
  const refusal = await desk.callOff(pressed.value, {
    by: exchange.userId,
    place: placeOf(exchange, pressed),
  });
  if (refusal) throw new ProblemError(refusal);
  if (pressed.isShared) await exchange.whisper(notice('The restart is called off.'));
}

/** As `requireApprover`, and a refusal goes into the audit trail. */
export async function requireApproverOnRecord(
  desk: Desk,
  exchange: Exchange,
  cluster: Cluster,
  about: About,
): Promise<void> {
  try {
    await exchange.requireApprover([cluster]);
  } catch (error) {
    await attempt(desk.deny(about, exchange.userId, problemOf(error)));
    throw error;
  }
}

/** Starts a new message that follows the request or rollout. */
export async function postStatus(
  desk: Desk,
  exchange: Exchange,
  cluster: Cluster,
  id: string,
): Promise<void> {
  const item = await desk.find(id);
  if (!item) return;
  const view =
    'steps' in item ? rolloutView(cluster.name, item, null) : requestView(cluster.name, item);
  const posted = await exchange.say(view);
  const place = {
    channel: exchange.channelId,
    ts: null,
    ...posted,
    responseUrl: null,
    userId: exchange.userId,
  };
  // The rollout's view above lacked the current node, so it is never up to date.
  await desk.attach('steps' in item ? { id, revision: -1 } : item, place);
}

async function locate(
  deskOf: DeskOf,
  exchange: Exchange,
  id: string,
): Promise<{ cluster: Cluster; desk: Desk; item: Request | Rollout }> {
  for (const cluster of exchange.clusters) {
    const desk = deskOf(cluster);
    const item = await desk.find(id);
    if (item) return { cluster, desk, item };
  }
  throw new ProblemError(CLOSED);
}

function placeOf({ origin }: Exchange, { isShared }: Pressed): Place | undefined {
  const { channelId: channel, source, responseUrl, userId } = origin;
  return isShared ? undefined : { channel, ts: source?.ts ?? null, responseUrl, userId };
}
