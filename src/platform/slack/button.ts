import type { PlainTextOption } from '@slack/types';
import type { Person } from '../access/actor.ts';
import type { Conversation } from './conversation.ts';
import type { ActionId } from './views/action-ids.ts';

/** What a button or a menu does. `Uses` is what it needs of the running features. */
export interface Button<Uses = never> {
  readonly ids: readonly ActionId[];
  /** It stops restarts, so it works even for a rate-limited person, or when Slack cannot list groups. */
  readonly isStop?: true;
  /** A second press would do the work again, so a double click counts once. */
  readonly isDebounced?: true;
  readonly press: (uses: Uses, conversation: Conversation, pressed: Pressed) => Promise<void>;
  /** For a menu: what it lists for the letters typed so far. */
  readonly options?: (uses: Uses, person: Person, typed: string) => Promise<PlainTextOption[]>;
}

export interface Pressed {
  readonly value: string;
  /** The button is in a digest or an alert, which must not be rewritten. */
  readonly isShared: boolean;
  /** The request that the button's message is about, if it says. */
  readonly requestId: string | null;
}
