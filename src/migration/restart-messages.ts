// The posted messages that show a restart or its button, as `Message`s that follow it.
import type { ActionsBlock, AnyBlock, Button } from '@slack/types';
import { partition } from 'es-toolkit/array';
import * as z from 'zod';
import { processOf } from '../core/node/node-process.ts';
import { parseJson } from '../core/node/text.ts';
import { APPROVAL_MESSAGE } from '../features/restarts/slack/approval-messages.ts';
import { LIVE_OFFER } from '../features/restarts/views/offer.ts';
import { isLive, live, LIVE_VIEW, StoredView } from '../platform/slack/live-blocks.ts';
import { type Message, MESSAGE_RECORDS, newMessage } from '../platform/slack/message.ts';
import { ACTIONS, SHARED_BLOCK } from '../platform/slack/views/action-ids.ts';
import { actions } from '../platform/slack/views/blocks.ts';
import type { OldRecords } from './old-records.ts';
import { ledgerOf, OldDraft, OldLedger } from './restarts.ts';

const ButtonPosts = z.array(z.object({ channel: z.string(), ts: z.string() }));

type OldState = ReturnType<typeof ledgerOf>;

export async function migrateRestartMessages(old: OldRecords): Promise<void> {
  const ledgers = [];
  for (const cluster of old.clusters) {
    const value = await old.get('restarts', cluster);
    if (OldLedger.safeParse(value).success) ledgers.push(ledgerOf(value));
  }
  const all = [
    ...(await messagesWithButtons(old, ledgers)),
    ...ledgers.flatMap(messagesOfApprovals),
  ];
  const byKey = new Map(
    all.map((message) => [`${message.posted?.channel}/${message.posted?.ts}`, message]),
  );
  for (const [key, message] of byKey) await old.add(MESSAGE_RECORDS.messages, key, message);
  if (byKey.size > 0) await old.add(MESSAGE_RECORDS.messageQueues, 'edits', [...byKey.keys()]);
}

function postedMessage(
  channel: string,
  ts: string,
  about: Parameters<typeof newMessage>[0],
): Message {
  return { ...newMessage(about, 0), posted: { channel, ts, thread: ts } };
}

function messagesOfApprovals({ ledger: { cluster }, items }: OldState): Message[] {
  return items.flatMap(({ id, approvals, places }) =>
    places
      .filter(({ isSummary }) => !isSummary || approvals.length > 0)
      .map(({ channel, ts, userId, responseUrl }) => {
        const about = {
          kind: APPROVAL_MESSAGE,
          subject: { cluster, id, userId },
          clusters: [cluster],
        };
        return { ...postedMessage(channel, ts ?? id, about), responseUrl };
      }),
  );
}

/** The summaries, alerts and digests whose restart buttons are still to be taken out. */
async function messagesWithButtons(
  old: OldRecords,
  ledgers: readonly OldState[],
): Promise<Message[]> {
  const messages = [];
  for (const { channel, ts } of ButtonPosts.safeParse(await old.get('button-posts', 'all')).data ??
    []) {
    const view = StoredView.safeParse(
      parseJson(String(await old.get('post-content', `${channel}/${ts}`))),
    ).data;
    const blocks = [];
    for (const block of view?.blocks ?? [])
      blocks.push(...(await withLiveButtons(old, ledgers, block)));
    const clusters = blocks.filter(isLive).map(({ cluster }) => cluster);
    const subject = { text: view?.text, blocks };
    if (clusters.length > 0)
      messages.push(postedMessage(channel, ts, { kind: LIVE_VIEW, subject, clusters }));
  }
  return messages;
}

const DECIDING: readonly unknown[] = [ACTIONS.approve, ACTIONS.override, ACTIONS.decline];

/** Splits a row into the buttons of one node's restart, as a live block, and the rest. */
async function withLiveButtons(
  old: OldRecords,
  ledgers: readonly OldState[],
  block: AnyBlock,
): Promise<AnyBlock[]> {
  const buttons = block.type === 'actions' ? ((block as ActionsBlock).elements as Button[]) : [];
  const [own, rest] = partition(buttons, ({ action_id }) => DECIDING.includes(action_id));
  const [id] = own[0]?.value?.split('.') ?? [];
  if (!id) return [block];
  for (const {
    ledger: { cluster, restarts, approvals },
  } of ledgers) {
    const known =
      [...restarts, ...approvals.filter((each) => each.scope === 'node')].find(
        (each) => each.id === id,
      ) ?? OldDraft.safeParse(await old.get('draft', `${cluster}/${id}`)).data?.request;
    if (!known) continue;
    const subject = {
      cluster,
      id,
      process: processOf(known),
      isShared: !!block.block_id?.startsWith(SHARED_BLOCK),
    };
    const row = { ...block, elements: own };
    return [live({ kind: LIVE_OFFER, cluster, subject }, [row]), actions(rest)].filter(
      (each) => each !== null,
    );
  }
  return [block];
}
