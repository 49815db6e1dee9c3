import type { Conversation } from '../../platform/slack/conversation.ts';
import { notice } from '../../platform/slack/views/blocks.ts';
import type { DrawnVerdict } from '../nodes/index.ts';
import type { DropQueue } from './drop-queue.ts';
import type { Download } from './dropped-files.ts';
import type { Dropped } from './evidence-in-message.ts';
import { fileVerdictView } from './views/file-verdict.ts';

export interface DropParts {
  readonly drops: DropQueue<DrawnVerdict>;
  readonly download: Download;
}

/** Answers files or a paste with their verdict, and then its pictures and report. */
export async function dropCommand(
  { drops, download }: DropParts,
  conversation: Conversation,
  { fileIds, paste, node }: Dropped,
): Promise<void> {
  conversation.log.info({ files: fileIds.length, hasPaste: paste !== null }, 'drop');
  const pasted = paste === null ? [] : [{ name: 'the pasted text', bytes: Buffer.from(paste) }];
  const analysis = drops.analyze(async () => [...(await download(fileIds)), ...pasted], node);
  const verdict = await conversation.withProgress('files', analysis);
  const posted = await conversation.say(fileVerdictView(verdict));
  if (!posted) return;
  const { files } = verdict;
  // Apart, since a workspace can allow images and nothing else.
  for (const isPicture of [true, false]) {
    const uploads = files.filter(({ altText }) => (altText !== null) === isPicture);
    const shared = uploads.length > 0 ? await conversation.upload(posted.ts, uploads) : null;
    if (!shared || shared.ok) continue;
    const { cause, next } = shared.problem;
    await conversation.whisper(
      notice(
        `The ${isPicture ? 'pictures' : 'report'} could not be uploaded. ${cause} ${next}`,
        'In a terminal, `kubelet-check analyze FILE --report DIR` writes them.',
      ),
    );
  }
}
