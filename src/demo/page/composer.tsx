import { type ReactNode, useState } from 'react';

interface Props {
  readonly notice: string | undefined;
  readonly onRun: (line: string) => void;
}

export function Composer({ notice, onRun }: Props): ReactNode {
  const [line, setLine] = useState('');
  return (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        onRun(line);
        setLine('');
      }}
    >
      {notice && <p role="alert">{notice}</p>}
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
