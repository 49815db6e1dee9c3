import { randomUUID } from 'node:crypto';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Message } from './message.ts';
import { SlackError, type Fields, type Workspace } from './workspace.ts';

const USES = 5;
const LIFETIME_MS = 30 * MINUTE_MS;

/** Where a command was typed or a button clicked. */
export interface Origin {
  readonly user: string;
  readonly channel: string;
  /** The message that held the button. A command has none, so it has nothing to replace. */
  readonly source: Message | null;
}

export class ResponseUrls {
  readonly issued = new Map<string, { origin: Origin; usesLeft: number; expiresAtMs: number }>();
  readonly #workspace: Workspace;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Returns the URL's secret last segment. */
  issue(origin: Origin): string {
    const id = randomUUID();
    this.issued.set(id, { origin, usesLeft: USES, expiresAtMs: Date.now() + LIFETIME_MS });
    return id;
  }

  use(id: string, body: Fields): void {
    const issued = this.issued.get(id);
    if (!issued || Date.now() > issued.expiresAtMs) throw new SlackError('expired_url');
    if (issued.usesLeft-- <= 0) throw new SlackError('used_url');
    this.answer(issued.origin, body);
  }

  answer({ user, channel, source }: Origin, body: Fields): void {
    const workspace = this.#workspace;
    if (source && String(body.delete_original) === 'true') return workspace.delete(source);
    const content = workspace.accept(body);
    // Slack overwrites the clicked message unless it is told not to.
    if (source && String(body.replace_original) !== 'false') {
      if (!workspace.messages.includes(source)) throw new SlackError('message_not_found');
      return workspace.edit(source, content);
    }
    const visibleTo = body.response_type === 'in_channel' ? null : user;
    const threadTs = typeof body.thread_ts === 'string' ? body.thread_ts : null;
    workspace.post({ channel, visibleTo, threadTs, via: 'response-url' }, content);
  }
}
