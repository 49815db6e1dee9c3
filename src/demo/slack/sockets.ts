import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Server } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { APP } from './cast.ts';
import type { Fields } from './workspace.ts';

const PING_INTERVAL_MS = 10_000;
const GOODBYE_MS = 250;

/** Slack's end of Socket Mode. */
export class Sockets {
  /** Secret, since whoever connects to it receives the commands. */
  readonly path = `/link/${randomUUID()}`;

  readonly server: WebSocketServer;
  /** The connections that are still given payloads. */
  readonly active = new Set<WebSocket>();
  readonly #acks = new EventEmitter().setMaxListeners(0);
  readonly #pings: NodeJS.Timeout;
  #turn = 0;

  constructor(server: Server) {
    this.server = new WebSocketServer({ server, path: this.path });
    this.server.on('connection', (socket) => this.#greet(socket));
    this.#pings = setInterval(() => {
      for (const socket of this.active) socket.ping();
    }, PING_INTERVAL_MS).unref();
  }

  get count(): number {
    return this.active.size;
  }

  #greet(socket: WebSocket): void {
    this.active.add(socket);
    socket.on('close', () => this.active.delete(socket));
    socket.on('error', () => socket.terminate());
    socket.on('message', (data: Buffer) => {
      const ack = JSON.parse(data.toString()) as { envelope_id: string; payload?: Fields };
      this.#acks.emit(ack.envelope_id, ack.payload ?? {});
    });
    const hello = { type: 'hello', num_connections: this.count, connection_info: { app_id: APP } };
    socket.send(JSON.stringify(hello));
  }

  /** Sends a payload down one connection, each in turn, and resolves with what the ack carries. */
  async deliver(type: string, payload: Fields, signal: AbortSignal): Promise<Fields> {
    const socket = [...this.active][this.#turn++ % this.count];
    if (!socket) throw new Error('dispatch_failed: the bot is not connected');
    const envelope_id = randomUUID();
    socket.send(JSON.stringify({ envelope_id, type, accepts_response_payload: true, payload }));
    const [answer] = (await once(this.#acks, envelope_id, { signal })) as [Fields];
    return answer;
  }

  async close(): Promise<void> {
    clearInterval(this.#pings);
    // Bolt's `stop` returns before its goodbye arrives, and logs an error if that is cut short.
    const signal = AbortSignal.timeout(GOODBYE_MS);
    const clients = [...this.server.clients];
    await Promise.allSettled(clients.map((socket) => once(socket, 'close', { signal })));
    for (const socket of clients) socket.terminate();
    this.server.close();
  }
}
