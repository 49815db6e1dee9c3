import type { Repository } from './node-repository.ts';
import type { Judgement } from './rules/judge.ts';

/** For one node, in a terminal or in files. It knows only what it is told. */
export function memoryRepository(): Repository {
  const byNode = new Map<string, Judgement>();
  return {
    open({ cluster, node }) {
      const id = `${cluster}/${node}`;
      const { tracked = null, history = null } = byNode.get(id) ?? {};
      const record = (judgement: Judgement): Promise<boolean> => {
        byNode.set(id, judgement);
        return Promise.resolve(true);
      };
      return Promise.resolve({ known: { tracked, history, peers: null }, record });
    },
  };
}
