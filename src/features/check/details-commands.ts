import { partition } from 'es-toolkit/array';
import type { Pressed } from '../../platform/slack/button.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import type { Upload } from '../../platform/slack/views/blocks.ts';
import { notUploadedNotice } from '../../platform/slack/views/notices.ts';
import { detailsView } from '../nodes/index.ts';
import type { CheckUses } from './uses.ts';
import { profileUploads } from './views/profile-uploads.ts';

/** Adds the depth behind a summary to its thread: the text first, then the files. */
export async function detailsClick(
  { checks, drawReport }: CheckUses,
  conversation: Conversation,
  key: string,
): Promise<void> {
  const { person, origin } = conversation;
  const work = checks.details(person, key);
  const { input, profiles } = await conversation.withProgress('details', work);
  const view = detailsView(input.report, input.heap);
  if (!(await conversation.say(view, origin.source?.threadTs))) return;

  const [pictures, others] = partition(await drawReport(input), ({ altText }) => altText !== null);
  // Apart, since a workspace can allow images and nothing else.
  await share(conversation, 'pictures', pictures);
  await share(conversation, 'files', [...others, ...profileUploads(profiles)]);
}

export async function savedProfileClick(
  { checks }: CheckUses,
  conversation: Conversation,
  { value, requestId }: Pressed,
): Promise<void> {
  const saved = await checks.profilesBeforeRestart(conversation.person, value, requestId);
  await share(conversation, 'files', profileUploads(saved));
}

async function share(
  conversation: Conversation,
  what: 'pictures' | 'files',
  uploads: readonly Upload[],
): Promise<void> {
  const threadTs = conversation.origin.source?.threadTs;
  if (!threadTs || uploads.length === 0) return;
  const shared = await conversation.upload(threadTs, uploads);
  if (!shared.ok) await conversation.whisper(notUploadedNotice(what, shared.problem));
}
