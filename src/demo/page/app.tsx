import { type ReactNode, useState } from 'react';
import type { ActionResult, PageAction, PageMessage, PageState } from './protocol.ts';
import type { Control } from './blocks.tsx';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { Confirmation, Picker } from './dialogs.tsx';
import { readDropped } from './dropped.ts';
import { useRememberedIndex } from './remembered.ts';
import { act, STOPPED, useServerState } from './server.ts';
import { About, Suggestions } from './sidebar.tsx';

export function App(): ReactNode {
  const { state, isStopped } = useServerState();
  if (state) return <Workspace state={state} isStopped={isStopped} />;
  return <p className="welcome">{isStopped ? STOPPED : 'Connecting…'}</p>;
}

function Workspace({ state, isStopped }: { state: PageState; isStopped: boolean }): ReactNode {
  const [personaIndex, setPersonaIndex] = useRememberedIndex('persona');
  const [channelIndex, setChannelIndex] = useRememberedIndex('channel');
  const [replyingTo, setReplyingTo] = useState<PageMessage | null>(null);
  const [error, setError] = useState<string>();
  const [open, setOpen] = useState<Opened | null>(null);
  const { id: user = '', channels = [] } = state.personas[personaIndex] ?? {};
  const { id: channel = '', name: channelName = '' } = channels[channelIndex] ?? {};
  const messagesIn = (id: string): PageMessage[] =>
    state.messages.filter(
      (message) => message.channel === id && (message.visibleTo ?? user) === user,
    );

  const send = (action: PageAction): void => {
    setOpen(null);
    void act(action).then((result) => setError(result.error));
  };
  const run = (line: string): void => send({ kind: 'command', user, channel, line });
  const threadTs = replyingTo?.channel === channel ? replyingTo.ts : null;
  const attach = (chosen: FileList | null): void => {
    if (!chosen?.length) return;
    readDropped([...chosen]).then(
      (files) => send({ kind: 'command', user, channel, line: '@kubelet-check', threadTs, files }),
      ({ message }: Error) => setError(message),
    );
  };
  const press = (ts: string, control: Control): void => {
    const { action_id: actionId, value = '' } = control;
    if (control.confirm || control.type !== 'button') setOpen({ ts, control });
    else send({ kind: 'click', user, ts, actionId, value });
  };
  const notice = isStopped ? STOPPED : error;

  return (
    <div
      className="workspace"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        attach(event.dataTransfer.files);
      }}
    >
      <header className="brand">
        <img src="/logo.svg" alt="" />
        <h1>
          kubelet-check <small>demo</small>
        </h1>
      </header>
      <div className="personas" role="group" aria-label="Act as">
        <h2>Act as</h2>
        {state.personas.map(({ id, name }, index) => (
          <button key={id} aria-pressed={id === user} onClick={() => setPersonaIndex(index)}>
            {name}
          </button>
        ))}
      </div>
      <About realCluster={state.realCluster} />
      <nav className="channels" aria-label="Channels">
        {channels.map(({ id, name }, index) => {
          const count = messagesIn(id).filter((one) => !one.typedBy && !one.threadTs).length;
          return (
            <button key={id} aria-current={id === channel} onClick={() => setChannelIndex(index)}>
              {name} {count > 0 && id !== channel && <span className="count">{count}</span>}
            </button>
          );
        })}
      </nav>
      <Conversation
        key={channel}
        messages={messagesIn(channel)}
        users={state.users}
        onPress={press}
        onReply={setReplyingTo}
      >
        <strong>{channelName}</strong>
        {WELCOMES[channelIndex]}
      </Conversation>
      <Suggestions
        {...state}
        onRun={run}
        onAlert={() => {
          setChannelIndex(ALERTS_INDEX);
          send({ kind: 'alert' });
        }}
      />
      <Composer
        key={`reply ${threadTs}`}
        notice={notice}
        onAttach={attach}
        onRun={(line) => send({ kind: 'command', user, channel, line, threadTs })}
        onLeaveThread={threadTs === null ? null : () => setReplyingTo(null)}
      />
      {open && <Dialog {...open} user={user} onSend={send} onClose={() => setOpen(null)} />}
    </div>
  );
}

/** A menu, or a button that asks first, and the message that has it. */
interface Opened {
  readonly ts: string;
  readonly control: Control;
}

interface DialogProps extends Opened {
  readonly user: string;
  readonly onSend: (action: PageAction) => void;
  readonly onClose: () => void;
}

function Dialog({ ts, control, user, onSend, onClose }: DialogProps): ReactNode {
  const target = { user, ts, actionId: control.action_id };
  if (control.confirm) {
    const confirm = (): void => onSend({ kind: 'click', ...target, value: control.value ?? '' });
    return <Confirmation confirm={control.confirm} onConfirm={confirm} onClose={onClose} />;
  }
  return (
    <Picker
      title={control.placeholder?.text ?? 'Pick one'}
      search={(value): Promise<ActionResult> => act({ kind: 'suggest', ...target, value })}
      onPick={(value) => onSend({ kind: 'select', ...target, value })}
      onClose={onClose}
    />
  );
}

const ALERTS_INDEX = 1;

const WELCOMES = [
  'Type /kubelet-check and the name of a node, pick a command to try, or drop a profile here.',
  'Alerts arrive here unasked. The demo asked for the digest as it started.',
  'The bot is not in this channel. It still answers commands.',
  'Your direct messages with the bot. Here a command needs no /kubelet-check.',
];
