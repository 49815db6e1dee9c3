import pLimit from 'p-limit';
import { ProblemError } from '../../core/node/problem.ts';
import type { NamedBytes } from '../../platform/files/write-report.ts';
import type { Conversation } from '../../platform/slack/conversation.ts';
import type { Respond, Sent } from '../../platform/slack/router.ts';
import { notice } from '../../platform/slack/views/blocks.ts';
import type { SlackWire } from '../../platform/slack/web-client.ts';
import type { DrawnVerdict } from '../nodes/index.ts';
import { download } from './dropped-files.ts';
import { type Dropped, evidenceIn, isPicture } from './evidence-in-message.ts';
import { fileVerdictView } from './views/file-verdict.ts';

/** Judges files away from the event loop. It is given no store and no cluster, so it can change neither. */
type AnalyzeApart = (files: readonly NamedBytes[], node: string | null) => Promise<DrawnVerdict>;

const MAX_WAITING = 5;

const NO_PICTURES = notice(
  'The bot cannot read a screenshot. Send the figures behind it, as a file or between triple backticks.',
  'From a Grafana panel: Inspect → Data → Download CSV, with "Series joined by time". From a terminal: the text itself. Or name the node, and the bot measures it.',
);

/** Answers what a message brings besides a command. */
export function evidenceReader(
  wire: SlackWire,
  analyzeApart: AnalyzeApart,
): (sent: Sent) => Respond | null {
  // One message at a time, so that only one message's files are in memory.
  const queue = pLimit(1);

  async function analyze({ fileIds, pastes, node }: Dropped): Promise<DrawnVerdict> {
    if (queue.activeCount + queue.pendingCount >= MAX_WAITING) {
      throw new ProblemError({
        code: 'busy',
        cause: `The files of ${MAX_WAITING} other messages are waiting to be read.`,
        next: 'Send these again in a minute.',
      });
    }
    const pasted = pastes.map((paste, at) => ({
      name: pastes.length > 1 ? `paste ${at + 1}` : 'the pasted text',
      bytes: Buffer.from(paste),
    }));
    return queue(async () => analyzeApart([...(await download(wire, fileIds)), ...pasted], node));
  }

  return (sent) => {
    const dropped = evidenceIn(sent);
    const hasPicture = !sent.isCommand && sent.files.some(isPicture);
    if (!dropped && !hasPicture) return null;
    return async (conversation) => {
      if (dropped && (await answerDrop(conversation, dropped, analyze(dropped)))) return true;
      if (!hasPicture) return false;
      await conversation.whisper(NO_PICTURES);
      // Its words may name a node.
      return sent.text === '' && sent.forwarded.length === 0;
    };
  };
}

/** False if it was doubtful, and is nothing that the readers know. */
async function answerDrop(
  conversation: Conversation,
  { fileIds, pastes, node, isDoubtful }: Dropped,
  analysis: Promise<DrawnVerdict>,
): Promise<boolean> {
  conversation.log.info({ files: fileIds.length, pastes: pastes.length }, 'drop');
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
