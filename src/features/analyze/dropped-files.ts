import { Readable } from 'node:stream';
import getRawBody from 'raw-body';
import { ProblemError } from '../../core/node/problem.ts';
import { formatBytes, MIB, MINUTE_MS, truncate } from '../../core/node/units.ts';
import type { NamedBytes } from '../../platform/files/write-report.ts';
import { slackCall, SlackRefusal } from '../../platform/slack/slack-call.ts';
import type { SlackWire } from '../../platform/slack/web-client.ts';

/** As many as Slack lets one message have. */
const MAX_FILES = 10;
/** For one message's files together, as sent. */
export const MAX_DROPPED_BYTES = 16 * MIB;
const DOWNLOAD_TIMEOUT_MS = MINUTE_MS;

export type Download = (fileIds: readonly string[]) => Promise<NamedBytes[]>;

/** Fetches the files that people attach to a message. */
export function downloader(wire: SlackWire): Download {
  return async (fileIds) => {
    if (fileIds.length > MAX_FILES) throw tooMuch();
    const files: NamedBytes[] = [];
    let room = MAX_DROPPED_BYTES;
    for (const id of fileIds) {
      const { name, url } = await locate(wire, id, room);
      const bytes = await slackCall(() => fetchFile(wire, url, room));
      room -= bytes.length;
      files.push({ name, bytes });
    }
    return files;
  };
}

/** An event from a shared channel has only a stub of the file, so Slack is always asked. */
async function locate(
  { client }: SlackWire,
  id: string,
  room: number,
): Promise<{ name: string; url: URL }> {
  const { file = {} } = await slackCall(() => client.files.info({ file: id })).catch(
    (error: unknown) => {
      throw error instanceof SlackRefusal && error.reason === 'missing_scope'
        ? notAllowed()
        : error;
    },
  );
  const address = file.url_private_download ?? '';
  const url = URL.canParse(address) ? new URL(address) : null;
  // Anyone can choose the address of a remote file, and would be sent the bot's token.
  if (file.is_external || url?.origin !== fileOriginOf(client.slackApiUrl)) {
    throw new ProblemError({
      code: 'file-external',
      cause: 'That file is not kept by Slack itself, and the bot fetches nothing from elsewhere.',
      next: 'Download it, and attach it to a message.',
    });
  }
  if ((file.size ?? 0) > room) throw tooMuch();
  return { name: truncate((file.name ?? id).replaceAll(/[`/\\]/g, '_'), 200), url };
}

/** Slack and GovSlack keep files on a host of their own. A stand-in serves everything itself. */
export function fileOriginOf(apiUrl: string): string {
  const { hostname, origin } = new URL(apiUrl);
  const domain = /(?:^|\.)(slack(?:-gov)?\.com)$/.exec(hostname)?.[1];
  return domain ? `https://files.${domain}` : origin;
}

async function fetchFile(
  { client, fetch }: SlackWire,
  url: URL,
  room: number,
): Promise<Uint8Array> {
  const response = await fetch(url, {
    headers: { authorization: `Bearer ${client.token}` },
    redirect: 'manual',
    signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS),
  });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new ProblemError({
      code: 'file-not-served',
      cause: `Slack answered the download with HTTP ${response.status}.`,
      next: 'Attach the file again, or paste its text between triple backticks.',
    });
  }
  const body = Readable.from(response.body as AsyncIterable<Uint8Array>);
  try {
    return await getRawBody(body, { limit: room });
  } catch (error) {
    body.destroy();
    throw (error as getRawBody.RawBodyError).type === 'entity.too.large' ? tooMuch() : error;
  }
}

function notAllowed(): ProblemError {
  return new ProblemError({
    code: 'files-off',
    cause: 'This Slack app may not read files: it lacks the scope `files:read`.',
    next: 'Paste the text between triple backticks instead, or have the app reinstalled from `kubelet-check slack-app --files --json`.',
  });
}

function tooMuch(): ProblemError {
  return new ProblemError({
    code: 'file-too-large',
    cause: `The bot reads up to ${MAX_FILES} files of a message, with ${formatBytes(MAX_DROPPED_BYTES)} in all.`,
    next: 'Gzip a large text, or run `kubelet-check analyze` in a terminal.',
  });
}
