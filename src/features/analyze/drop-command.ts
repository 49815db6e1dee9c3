import type { Conversation } from '../../platform/slack/conversation.ts';
import type { Respond, Sent } from '../../platform/slack/router.ts';
import { notice } from '../../platform/slack/views/blocks.ts';
import type { DrawnVerdict } from '../nodes/index.ts';
import type { DropQueue } from './drop-queue.ts';
import type { Download } from './dropped-files.ts';
import { type Dropped, evidenceIn, isPicture } from './evidence-in-message.ts';
import { fileVerdictView } from './views/file-verdict.ts';

export interface DropParts {
  readonly drops: DropQueue<DrawnVerdict>;
  readonly download: Download;
}

const NO_PICTURES = notice(
  'The bot cannot read a screenshot. Send the figures behind it, as a file or between triple backticks.',
  'From a Grafana panel: Inspect → Data → Download CSV, with "Series joined by time". From a terminal: the text itself. Or name the node, and the bot measures it.',
);

/** Answers what a message brings besides a command. */
export function evidenceReader(parts: DropParts): (sent: Sent) => Respond | null {
  return (sent) => {
    const dropped = evidenceIn(sent);
    const hasPicture = !sent.isCommand && sent.files.some(isPicture);
    if (!dropped && !hasPicture) return null;
    return async (conversation) => {
      if (dropped && (await answerDrop(parts, conversation, dropped))) return true;
      if (!hasPicture) return false;
      await conversation.whisper(NO_PICTURES);
      // Its words may name a node.
      return sent.text === '' && sent.forwarded.length === 0;
    };
  };
}

/** False if it was doubtful, and is nothing that the readers know. */
async function answerDrop(
  { drops, download }: DropParts,
  conversation: Conversation,
  { fileIds, pastes, node, isDoubtful }: Dropped,
): Promise<boolean> {
  conversation.log.info({ files: fileIds.length, pastes: pastes.length }, 'drop');
  const pasted = pastes.map((paste, at) => ({
    name: pastes.length > 1 ? `paste ${at + 1}` : 'the pasted text',
    bytes: Buffer.from(paste),
  }));
  const analysis = drops.analyze(async () => [...(await download(fileIds)), ...pasted], node);
  const verdict = await (isDoubtful && node === null
    ? analysis.catch(() => null)
    : conversation.withProgress('files', analysis));
  if (verdict) await postVerdict(conversation, verdict);
  return verdict !== null;
}

/** And then its pictures and report. */
async function postVerdict(conversation: Conversation, verdict: DrawnVerdict): Promise<void> {
  const posted = await conversation.say(fileVerdictView(verdict));
  if (!posted) return;
  const { files } = verdict;
  // Apart, since a workspace can allow images and nothing else.
  for (const isImage of [true, false]) {
    const uploads = files.filter(({ altText }) => (altText !== null) === isImage);
    const shared = uploads.length > 0 ? await conversation.upload(posted.ts, uploads) : null;
    if (!shared || shared.ok) continue;
    const { cause, next } = shared.problem;
    await conversation.whisper(
      notice(
        `The ${isImage ? 'pictures' : 'report'} could not be uploaded. ${cause} ${next}`,
        'In a terminal, `kubelet-check analyze FILE --report DIR` writes them.',
      ),
    );
  }
}
