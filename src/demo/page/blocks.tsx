import type { ReactNode, SyntheticEvent } from 'react';
import { type Block, Message } from 'slack-blocks-to-jsx';
import type { Named, PageMessage } from './protocol.ts';

interface Text {
  readonly text: string;
}

export interface Control {
  readonly type: string;
  readonly action_id: string;
  readonly value?: string;
  readonly placeholder?: Text;
  readonly confirm?: Readonly<Record<'title' | 'text' | 'confirm' | 'deny', Text>>;
}

interface Props {
  readonly message: PageMessage;
  readonly users: readonly Named[];
  readonly onPress: (control: Control) => void;
}

/** The library draws controls but reports no clicks. It does give each its `action_id` as an id. */
export function Blocks({ message, users, onPress }: Props): ReactNode {
  const { ts, text } = message;
  if (message.blocks.length === 0 && text === '') return null;
  const given =
    message.blocks.length > 0
      ? message.blocks
      : [{ type: 'section', text: { type: 'mrkdwn', text } }];
  const controlById = new Map<string, Control>();
  const blocks = JSON.parse(JSON.stringify(given), (_, part: unknown) => {
    if (typeof part !== 'object' || part === null || !('action_id' in part)) return part;
    const id = `${ts}/${controlById.size}`;
    controlById.set(id, part as Control);
    return { ...part, action_id: id, confirm: undefined };
  }) as Block[];

  const press = (event: SyntheticEvent): void => {
    const control = controlById.get((event.target as Element).closest('[id]')?.id ?? '');
    if (!control) return;
    event.preventDefault();
    onPress(control);
  };
  return (
    <div onClick={press} onKeyDown={(event) => event.key === 'Enter' && press(event)}>
      <Message
        blocks={blocks}
        data={{ users: [...users] }}
        theme="light"
        name=""
        logo=""
        withoutWrapper
      />
    </div>
  );
}
