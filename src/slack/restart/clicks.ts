import type { Cluster } from '../../cluster/cluster.ts';
import { ProblemError, attempt, problemOf } from '../../problem.ts';
import { CLOSED } from '../../restart/decisions.ts';
import type { Desk } from '../../restart/desk.ts';
import type { About } from '../../restart/ledger.ts';
import type { Place, Request, Rollout } from '../../restart/request.ts';
import type { Exchange } from '../exchange.ts';
import { notice } from '../views/blocks.ts';
import type { DeskOf } from './offers.ts';
import { viewOf } from './restart-messages.ts';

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
  const [id = '', terms] = pressed.value.split('.');
  const { cluster, desk, item } = await locate(deskOf, exchange, id);
  await requireApproverOnRecord(desk, exchange, cluster, item);
  const refusal = await desk.approve(id, {
    by: exchange.userId,
    terms,
    place: placeOf(exchange, pressed),
  });
  if (refusal) throw new ProblemError(refusal);
  if (pressed.isShared) await postStatus(desk, exchange, id);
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
export async function postStatus(desk: Desk, exchange: Exchange, id: string): Promise<void> {
  const ledger = await desk.read();
  const item = ledger.find(id);
  if (!item) return;
  const posted = await exchange.say(viewOf(item, ledger));
  const { channelId: channel, userId } = exchange;
  await desk.attach(item, { channel, ts: null, ...posted, responseUrl: null, userId });
  if (!posted)
    await exchange.whisper(
      notice('That message cannot be updated here, so the outcome will come in a DM.'),
    );
}

async function locate(
  deskOf: DeskOf,
  exchange: Exchange,
  id: string,
): Promise<{ cluster: Cluster; desk: Desk; item: Request | Rollout }> {
  for (const cluster of exchange.clusters) {
    const desk = deskOf(cluster);
    const item = (await desk.read()).find(id);
    if (item) return { cluster, desk, item };
  }
  const [only, another] = exchange.clusters;
  if (only && !another) await deskOf(only).deny({ id }, exchange.userId, CLOSED);
  throw new ProblemError(CLOSED);
}

function placeOf({ origin }: Exchange, { isShared }: Pressed): Place | undefined {
  const { channelId: channel, source, responseUrl, userId } = origin;
  return isShared ? undefined : { channel, ts: source?.ts ?? null, responseUrl, userId };
}
