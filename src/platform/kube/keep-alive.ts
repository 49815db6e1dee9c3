import type { Agent } from 'node:http';
import type { Socket } from 'node:net';
import { SECOND_MS } from '../../core/node/units.ts';

const POOL = 'api-server';
/** These stay open until the server closes them, so that a command seldom waits for a handshake. */
const SPARE_CONNECTIONS = 2;
/** A sweep opens dozens, and each holds over 100 KiB. Those of 50 clusters would double the process. */
const IDLE_MS = SECOND_MS;

/** Has the agent of one server reuse its connections, and close most of them when work is over. */
export function keepAlive<T extends Agent>(agent: T): T {
  const keepSocketAlive = agent.keepSocketAlive.bind(agent);
  return Object.assign(agent, {
    keepAlive: true,
    // Node would name the pool anew for each request, certificates and all.
    getName: (): string => POOL,
    // Not the agent's `timeout`, which the proxy agents also take as their time to connect.
    keepSocketAlive(socket: Socket) {
      const isKept = keepSocketAlive(socket);
      if ((agent.freeSockets[POOL]?.length ?? 0) >= SPARE_CONNECTIONS) socket.setTimeout(IDLE_MS);
      return isKept;
    },
  });
}
