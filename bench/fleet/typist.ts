import type { Bot, Sweep } from './bot-process.ts';
import { type Figure, quantile } from './figure.ts';

const COMMAND_EVERY_MS = 100;
const COMMANDS_PER_CHECK = 50;
const TARGET_MS = 100;

/** People who type commands: `help`, and now and then the name of one of `nodes`. */
export class Typist {
  readonly #acks: Promise<{ atMs: number; latencyMs: number }>[] = [];
  readonly #slack: Bot['slack'];
  readonly #nodes: readonly string[];

  constructor(slack: Bot['slack'], nodes: readonly string[]) {
    this.#slack = slack;
    this.#nodes = nodes;
  }

  async during(work: Promise<unknown>): Promise<void> {
    const typing = setInterval(() => this.#type(), COMMAND_EVERY_MS);
    await work.finally(() => clearInterval(typing));
  }

  /** Only the commands that were typed during a sweep count. */
  async figure(when: string, sweeps: readonly Sweep[]): Promise<Figure> {
    const latenciesMs = (await Promise.all(this.#acks))
      .filter(({ atMs }) => sweeps.some(({ startMs, endMs }) => atMs >= startMs && atMs <= endMs))
      .map(({ latencyMs }) => Math.round(latencyMs));
    const p99Ms = quantile(latenciesMs, 0.99);
    return {
      what: `Acknowledging a command during sweeps ${when}`,
      measured: `p99 ${p99Ms} ms, longest ${Math.max(...latenciesMs)} ms, of ${latenciesMs.length}`,
      target: `p99 under ${TARGET_MS} ms`,
      holds: p99Ms < TARGET_MS,
    };
  }

  #type(): void {
    const checks = this.#acks.length / COMMANDS_PER_CHECK;
    const text = Number.isInteger(checks) ? this.#nodes[checks % this.#nodes.length] : 'help';
    const atMs = Date.now();
    const ack = this.#slack.command(text).catch(() => ({ latencyMs: Infinity }));
    this.#acks.push(ack.then(({ latencyMs }) => ({ atMs, latencyMs })));
  }
}
