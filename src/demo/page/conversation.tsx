import { type ReactNode, useEffect, useRef } from 'react';
import type { Named, PageFile, PageMessage } from './protocol.ts';
import { Blocks, type Control } from './blocks.tsx';
import { fileUrl } from './server.ts';

interface Shared {
  readonly users: readonly Named[];
  readonly onPress: (ts: string, control: Control) => void;
}

type Props = Shared & { readonly messages: readonly PageMessage[]; readonly children: ReactNode };

export function Conversation({ messages, children, ...shared }: Props): ReactNode {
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
    for (const { ts, revision } of messages) seen.set(ts, revision);
    if (news)
      document
        .getElementById(news.ts)
        ?.scrollIntoView({ block: news.threadTs ? 'start' : 'nearest' });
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
            </div>
          );
        })}
    </main>
  );
}

function Entry({ message, users, onPress }: Shared & { readonly message: PageMessage }): ReactNode {
  const { ts, typedBy, visibleTo, files, text } = message;
  if (typedBy) {
    return (
      <p className="typed" id={ts}>
        <strong>{users.find(({ id }) => id === typedBy)?.name}</strong> ran <code>{text}</code>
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
