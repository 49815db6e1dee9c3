import { type ReactNode, useEffect, useRef } from 'react';
import type { Named, PageFile, PageMessage } from './protocol.ts';
import { Blocks, type Control } from './blocks.tsx';
import { fileUrl } from './server.ts';

/** The messages of every channel that has been open. */
const READ = new Set<string>();

/** Shows the message from its headline on, and all of it where it fits. */
function reveal(message: PageMessage | undefined): void {
  const element = document.getElementById(message?.ts ?? '');
  const room = element?.closest('main')?.clientHeight ?? 0;
  const isTall = (element?.offsetHeight ?? 0) > room;
  element?.scrollIntoView({ block: isTall || message?.threadTs ? 'start' : 'nearest' });
}

interface Shared {
  readonly users: readonly Named[];
  readonly onPress: (ts: string, control: Control) => void;
}

interface Props extends Shared {
  readonly messages: readonly PageMessage[];
  readonly children: ReactNode;
  readonly onReply: (message: PageMessage) => void;
}

export function Conversation({ messages, children, onReply, ...shared }: Props): ReactNode {
  const revisionByTs = useRef(new Map<string, number>());
  useEffect(() => {
    const seen = revisionByTs.current;
    // Neither a file nor an edit of an older message should pull the reader away.
    const told = messages.filter(({ files }) => files.length === 0);
    const news = told.findLast(
      (message) =>
        !seen.has(message.ts) ||
        (message === told.at(-1) && seen.get(message.ts) !== message.revision),
    );
    // As in Slack, a channel opens at the first message that has not been read.
    const unread = seen.size === 0 && told.find(({ ts }) => !READ.has(ts));
    for (const { ts, revision } of messages) {
      seen.set(ts, revision);
      READ.add(ts);
    }
    if (unread || news) reveal(unread || news);
  }, [messages]);

  return (
    <main className="conversation" tabIndex={0}>
      <p className="welcome">{children}</p>
      {messages
        .filter(({ threadTs }) => threadTs === null)
        .map((message) => {
          const replies = messages.filter(({ threadTs }) => threadTs === message.ts);
          return (
            <div key={message.ts}>
              <Entry message={message} {...shared} />
              {replies.length > 0 && (
                <section className="thread" aria-label="Thread">
                  <h2>{replies.length === 1 ? '1 reply' : `${replies.length} replies`}</h2>
                  {replies.map((reply) => (
                    <Entry key={reply.ts} message={reply} {...shared} />
                  ))}
                </section>
              )}
              {!message.visibleTo && !isCommand(message) && (
                <button className="link reply" onClick={() => onReply(message)}>
                  Reply in thread
                </button>
              )}
            </div>
          );
        })}
    </main>
  );
}

function isCommand({ typedBy, text }: PageMessage): boolean {
  return typedBy !== null && text.startsWith('/');
}

function Entry({ message, users, onPress }: Shared & { readonly message: PageMessage }): ReactNode {
  const { ts, typedBy, visibleTo, files, text } = message;
  if (typedBy) {
    return (
      <p className="typed" id={ts}>
        <strong>{users.find(({ id }) => id === typedBy)?.name}</strong>{' '}
        {isCommand(message) ? 'ran' : 'wrote'} <code>{text}</code>
      </p>
    );
  }
  const time = new Date(Number(ts) * 1000).toLocaleTimeString([], { timeStyle: 'short' });
  return (
    <article className={visibleTo ? 'message private' : 'message'} id={ts}>
      <img className="avatar" src="/logo.svg" alt="" />
      <header>
        <strong>kubelet-check</strong> <span className="badge">APP</span> <time>{time}</time>
        {visibleTo && <span> · Only visible to you</span>}
      </header>
      <div className="body">
        <Blocks message={message} users={users} onPress={(control) => onPress(ts, control)} />
        {files.map((file) => (
          <Attachment key={file.id} file={file} />
        ))}
      </div>
    </article>
  );
}

function Attachment({ file }: { readonly file: PageFile }): ReactNode {
  const { id, name, title, altText, size } = file;
  const isImage = name.endsWith('.png');
  return (
    <a className={isImage ? 'picture' : 'file'} href={fileUrl(id)} target="_blank" rel="noreferrer">
      {isImage ? (
        <img src={fileUrl(id)} alt={altText ?? title} />
      ) : (
        <>
          <strong>{title}</strong> <span>{title === name ? size : `${name} · ${size}`}</span>
        </>
      )}
    </a>
  );
}
