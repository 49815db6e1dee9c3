// Verdicts from files and pastes, with no cluster and no store.
import type { RouterParts } from '../../platform/slack/router.ts';
import { dropCommand, type DropParts } from './drop-command.ts';
import { evidenceIn } from './evidence-in-message.ts';

export function evidenceReader(parts: DropParts): RouterParts<unknown>['readEvidence'] {
  return (text, files) => {
    const dropped = evidenceIn({ text, files });
    return dropped && ((conversation) => dropCommand(parts, conversation, dropped));
  };
}
