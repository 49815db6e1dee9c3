import type { Peers } from '../../core/diagnosis/peers.ts';
import type { Judgement } from './rules/judge.ts';
import { type Repository, scopeId } from './node-repository.ts';

/** For the terminal, and for while the store is away. It knows only what it is told. */
export function memoryRepository(peers: Peers | null = null): Repository {
  const byNode = new Map<string, Judgement>();
  return {
    update(target, judge) {
      const id = `${scopeId(target)}/${target.node}`;
      const { tracked = null, history = null } = byNode.get(id) ?? {};
      const judgement = judge({ tracked, history, peers });
      byNode.set(id, judgement);
      return Promise.resolve(judgement);
    },
  };
}
