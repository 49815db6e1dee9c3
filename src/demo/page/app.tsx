import { type ReactNode, useState } from 'react';
import type { PageAction, PageMessage, PageState } from './protocol.ts';
import type { Control } from './blocks.tsx';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { Confirmation, Picker } from './dialogs.tsx';
import { act, STOPPED, useServerState } from './server.ts';
import { About, Suggestions } from './sidebar.tsx';

export function App(): ReactNode {
  const { state, isStopped } = useServerState();
  if (state) return <Workspace state={state} isStopped={isStopped} />;
  return <p className="welcome">{isStopped ? STOPPED : 'Connecting…'}</p>;
}

function Workspace({ state, isStopped }: { state: PageState; isStopped: boolean }): ReactNode {
  const [personaIndex, setPersonaIndex] = useState(0);
  const [channelIndex, setChannelIndex] = useState(0);
  const [error, setError] = useState<string>();
  const [open, setOpen] = useState<{ ts: string; control: Control } | null>(null);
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
  const press = (ts: string, control: Control): void => {
    const { action_id: actionId, value = '' } = control;
    if (control.confirm || control.type !== 'button') setOpen({ ts, control });
    else send({ kind: 'click', user, ts, actionId, value });
  };
  const target = open && { user, ts: open.ts, actionId: open.control.action_id };
  const dismiss = (): void => setOpen(null);
  const notice = isStopped ? STOPPED : error;

  return (
    <div className="workspace">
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
      >
        <strong>{channelName}</strong>
        {WELCOMES[channelIndex]}
      </Conversation>
      <Suggestions suggestions={state.suggestions} onRun={run} />
      <Composer notice={notice} onRun={run} />
      {target && open.control.type === 'external_select' && (
        <Picker
          title={open.control.placeholder?.text ?? 'Pick one'}
          search={(value) => act({ kind: 'suggest', ...target, value })}
          onPick={(value) => send({ kind: 'select', ...target, value })}
          onClose={dismiss}
        />
      )}
      {target && open.control.confirm && (
        <Confirmation
          confirm={open.control.confirm}
          onConfirm={() => send({ kind: 'click', ...target, value: open.control.value ?? '' })}
          onClose={dismiss}
        />
      )}
    </div>
  );
}

const WELCOMES = [
  'Type /kubelet-check and the name of a node, or pick a command to try.',
  'Alerts arrive here unasked. The demo asked for the digest as it started.',
  'The bot is not in this channel. It still answers commands.',
  'Your direct messages with the bot.',
];
