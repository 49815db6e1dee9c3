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
const MAX_DROPPED_BYTES = 16 * MIB;
const DOWNLOAD_TIMEOUT_MS = MINUTE_MS;
const MAX_REDIRECTS = 3;

/** Fetches the files that people attach to a message. */
export async function download(wire: SlackWire, fileIds: readonly string[]): Promise<NamedBytes[]> {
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
}

/** An event from a shared channel has only a stub of the file, so Slack is always asked. */
async function locate(
  { client }: SlackWire,
  id: string,
  room: number,
): Promise<{ name: string; url: URL }> {
  const { file = {} } = await slackCall(() => client.files.info({ file: id })).catch(
    (error: unknown) => {
      throw (error instanceof SlackRefusal && notAllowed(error.reason)) || error;
    },
  );
  const address = file.url_private_download ?? '';
  const url = URL.canParse(address) ? new URL(address) : null;
  // Anyone can choose the address of a remote file, and would be sent the bot's token.
  if (file.is_external || !url || !isFileHost(url, client.slackApiUrl)) {
    throw new ProblemError({
      code: 'file-external',
      cause: 'That file is not kept by Slack itself, and the bot fetches nothing from elsewhere.',
      next: 'Download it, and attach it to a message.',
    });
  }
  if ((file.size ?? 0) > room) throw tooMuch();
  return { name: truncate((file.name ?? id).replaceAll(/[`/\\]/g, '_'), 200), url };
}

/**
 * Slack and GovSlack keep files on hosts of their own: `files`, which on Enterprise Grid redirects
 * to `files-origin`. A stand-in serves everything itself.
 */
export function isFileHost(url: URL, apiUrl: string): boolean {
  const { hostname, origin } = new URL(apiUrl);
  const domain = /(?:^|\.)(slack(?:-gov)?\.com)$/.exec(hostname)?.[1];
  const origins = domain ? [`https://files.${domain}`, `https://files-origin.${domain}`] : [origin];
  return origins.includes(url.origin);
}

/** `fetch` itself would drop the token at a redirect to another host, and would follow one anywhere. */
async function followWithinSlack({ client, fetch }: SlackWire, first: URL): Promise<Response> {
  const headers = { authorization: `Bearer ${client.token}` };
  const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  for (let url = first, redirects = 0; ; redirects++) {
    const response = await fetch(url, { headers, redirect: 'manual', signal });
    const location = response.headers.get('location');
    if (response.ok || !location || redirects === MAX_REDIRECTS) return response;
    url = new URL(location, url);
    if (!isFileHost(url, client.slackApiUrl)) return response;
    await response.body?.cancel();
  }
}

async function fetchFile(wire: SlackWire, url: URL, room: number): Promise<Uint8Array> {
  const response = await followWithinSlack(wire, url);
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

function notAllowed(reason: string): ProblemError | null {
  if (['file_not_found', 'not_visible', 'access_denied'].includes(reason)) {
    return new ProblemError({
      code: 'file-not-served',
      cause:
        'Slack does not show the bot that file. One that was forwarded may belong to a conversation that the bot is not in.',
      next: 'Download it, and attach it to a message.',
    });
  }
  if (reason !== 'missing_scope') return null;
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
