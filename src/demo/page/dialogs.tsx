import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { ActionResult } from './protocol.ts';
import type { Control } from './blocks.tsx';

interface Closable {
  readonly onClose: () => void;
}

function Dialog({
  title,
  onClose,
  children,
}: Closable & { title: string; children: ReactNode }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ConfirmationProps extends Closable {
  readonly confirm: NonNullable<Control['confirm']>;
  readonly onConfirm: () => void;
}

export function Confirmation({ confirm, onConfirm, onClose }: ConfirmationProps): ReactNode {
  return (
    <Dialog title={confirm.title.text} onClose={onClose}>
      <p>{confirm.text.text}</p>
      <footer>
        <button onClick={onClose}>{confirm.deny.text}</button>
        <button className="danger" onClick={onConfirm}>
          {confirm.confirm.text}
        </button>
      </footer>
    </Dialog>
  );
}

interface PickerProps extends Closable {
  readonly title: string;
  readonly search: (typed: string) => Promise<ActionResult>;
  readonly onPick: (value: string) => void;
}

export function Picker({ title, search, onPick, onClose }: PickerProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [found, setFound] = useState<ActionResult>({});
  useEffect(() => {
    let isCurrent = true;
    void search(typed).then((result) => isCurrent && setFound(result));
    return () => {
      isCurrent = false;
    };
  }, [typed]);
  return (
    <Dialog title={title} onClose={onClose}>
      <input
        aria-label="Search"
        placeholder="Search"
        onChange={(event) => setTyped(event.target.value)}
      />
      <div className="options">
        {found.options?.map(({ text, value }) => (
          <button key={value} onClick={() => onPick(value)}>
            {text}
          </button>
        ))}
        {found.options?.length === 0 && <p>Nothing matches.</p>}
        {found.error && <p role="alert">{found.error}</p>}
      </div>
      <footer>
        <button onClick={onClose}>Cancel</button>
      </footer>
    </Dialog>
  );
}
