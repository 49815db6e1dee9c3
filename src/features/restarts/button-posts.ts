import type { ButtonPost } from './records/restart-extras.ts';
import type { RestartTables } from './records/tables.ts';

/** Beyond these, the oldest buttons keep their looks. Pressing one still gets the right answer. */
const MAX_POSTS = 300;
const ALL = 'all';

type Where = Pick<ButtonPost, 'channel' | 'ts'>;

const idOf = ({ channel, ts }: Where): string => `${channel}/${ts}`;

/** The messages that show restart buttons, kept so that a dead button can be taken out of them. */
export class ButtonPosts {
  readonly #tables: Pick<RestartTables, 'buttonPosts' | 'postContents'>;

  constructor(tables: Pick<RestartTables, 'buttonPosts' | 'postContents'>) {
    this.#tables = tables;
  }

  async list(): Promise<readonly ButtonPost[]> {
    return (await this.#tables.buttonPosts.get(ALL)) ?? [];
  }

  contentOf(post: Where): Promise<string | null> {
    return this.#tables.postContents.get(idOf(post));
  }

  async remember(post: ButtonPost, content: string): Promise<void> {
    await this.#tables.postContents.set(idOf(post), content);
    await this.#replace(post, [post]);
  }

  forget(post: Where): Promise<void> {
    return this.#replace(post, []);
  }

  async #replace(old: Where, added: readonly ButtonPost[]): Promise<void> {
    const { buttonPosts, postContents } = this.#tables;
    const dropped = await buttonPosts.update(ALL, (known) => {
      const others = (known ?? []).filter((post) => idOf(post) !== idOf(old));
      const value = [...others, ...added].slice(-MAX_POSTS);
      const kept = new Set(value.map(idOf));
      return { value, result: (known ?? []).map(idOf).filter((id) => !kept.has(id)) };
    });
    await Promise.all(dropped.map((id) => postContents.delete(id)));
  }
}
