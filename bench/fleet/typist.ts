import type { Bot } from './bot-process.ts';
import { type Figure, quantile } from './figure.ts';

const COMMAND_EVERY_MS = 50;
const COMMANDS_PER_CHECK = 100;
const TARGET_MS = 50;

/**
 * Types commands until `work` ends: `help`, and now and then the name of one of `nodes`. Returns how
 * long each waited for its acknowledgement.
 */
export async function typeDuring(
  slack: Bot['slack'],
  nodes: readonly string[],
  work: Promise<unknown>,
): Promise<number[]> {
  const acks: Promise<{ latencyMs: number }>[] = [];
  const typing = setInterval(() => {
    const checks = acks.length / COMMANDS_PER_CHECK;
    const text = Number.isInteger(checks) ? nodes[checks % nodes.length] : 'help';
    acks.push(slack.command(text).catch(() => ({ latencyMs: Infinity })));
  }, COMMAND_EVERY_MS);
  await work.finally(() => clearInterval(typing));
  return (await Promise.all(acks)).map(({ latencyMs }) => Math.round(latencyMs));
}

export function ackFigure(when: string, busyMs: number[], idleMs: number[]): Figure {
  const [busy, idle] = [quantile(busyMs, 0.99), quantile(idleMs, 0.99)];
  return {
    what: `Acknowledging a command during sweeps ${when}`,
    measured: `p99 ${busy} ms, longest ${Math.max(...busyMs)} ms, of ${busyMs.length}; idle, p99 ${idle} ms of ${idleMs.length}`,
    target: `p99 within ${TARGET_MS} ms of idle`,
    holds: busy <= idle + TARGET_MS,
  };
}
