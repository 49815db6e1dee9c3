import { type ReactNode, useState } from 'react';

interface Props {
  readonly notice: string | undefined;
  readonly onRun: (line: string) => void;
  readonly onAttach: (files: FileList | null) => void;
  /** Null unless what is typed goes to a thread. */
  readonly onLeaveThread: (() => void) | null;
}

export function Composer({ notice, onRun, onAttach, onLeaveThread }: Props): ReactNode {
  const start = onLeaveThread ? '@kubelet-check ' : '';
  const [line, setLine] = useState(start);
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        onRun(line);
        setLine(start);
      }}
    >
      {notice && <p role="alert">{notice}</p>}
      {onLeaveThread && (
        <p className="replying">
          Replying in the thread. Try <code>history</code>, or nothing more.{' '}
          <button type="button" className="link" onClick={onLeaveThread}>
            Back to the channel
          </button>
        </p>
      )}
      <label className="attach" title="Attach a file">
        <span aria-hidden>+</span>
        <input
          type="file"
          multiple
          aria-label="Attach a file"
          onChange={({ target }) => {
            onAttach(target.files);
            target.value = '';
          }}
        />
      </label>
      <input
        aria-label="Command"
        placeholder="/kubelet-check node-1"
        autoFocus
        autoCapitalize="none"
        autoComplete="off"
        spellCheck={false}
        value={line}
        onChange={(event) => setLine(event.target.value)}
      />
      <button disabled={line.trim() === ''}>Send</button>
    </form>
  );
}
