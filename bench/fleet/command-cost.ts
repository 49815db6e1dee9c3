import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { startBot } from './bot-process.ts';
import { type Cost, type Figure, median } from './figure.ts';

const WARM_UPS = 3;
const ROUNDS = 15;

const BY_HAND = `set -e
kubectl get --raw "/api/v1/nodes/$NODE/proxy/metrics" > metrics.txt
kubectl get --raw "/api/v1/nodes/$NODE/proxy/debug/pprof/heap" > heap.pb.gz
go tool pprof -top -sample_index=inuse_space heap.pb.gz
go tool pprof -top -sample_index=inuse_objects heap.pb.gz`;

/** Of those that have ended. Linux counts it in hundredths of a second. */
function childrenCpuMs(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

/** Only reads, but from a real cluster: the one that the person running it names. */
export async function commandCost(target: { kubeconfig: string; node: string }): Promise<Figure[]> {
  const { kubeconfig: KUBECONFIG, node: NODE } = target;
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-bench-'));
  const bot = await startBot({ KUBECONFIG, DATA_DIR: folder, SWEEP_INTERVAL: '0' });

  async function byHand(): Promise<Cost> {
    const [startMs, startCpuMs] = [performance.now(), childrenCpuMs()];
    const env = { ...process.env, CGO_ENABLED: '0', KUBECONFIG, NODE };
    await promisify(execFile)('sh', ['-c', BY_HAND], { cwd: folder, env });
    return {
      wallMs: performance.now() - startMs,
      cpuMs: childrenCpuMs() - startCpuMs,
    };
  }

  async function byBot(): Promise<Cost & { afterCpuMs: number }> {
    const [startMs, startCpuMs, seen] = [
      performance.now(),
      await bot.cpuMs(),
      bot.slack.messages.length,
    ];
    await bot.slack.command(NODE);
    const hasVerdict = () =>
      bot.slack.messages.slice(seen).some((sent) => /\bRSS\b/.test(textOf(sent)));
    await bot.until(hasVerdict, 2);
    const [wallMs, verdictCpuMs] = [performance.now() - startMs, await bot.cpuMs()];
    await sleep(1500);
    return {
      wallMs,
      cpuMs: verdictCpuMs - startCpuMs,
      afterCpuMs: (await bot.cpuMs()) - verdictCpuMs,
    };
  }

  const rounds = [];
  try {
    for (let round = -WARM_UPS; round < ROUNDS; round++) {
      const costs = { hand: await byHand(), bot: await byBot() };
      if (round >= 0) rounds.push(costs);
    }
  } finally {
    await bot.close();
    rmSync(folder, { recursive: true, force: true });
  }
  // The mean, so that the rounds in which V8 collects garbage count.
  const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
  const [botMs, handMs] = [
    mean(rounds.map((r) => r.bot.cpuMs)),
    mean(rounds.map((r) => r.hand.cpuMs)),
  ];
  const afterMs = mean(rounds.map((r) => r.bot.afterCpuMs));
  const botWallMs = median(rounds.map((r) => r.bot.wallMs));
  const handWallMs = median(rounds.map((r) => r.hand.wallMs));
  return [
    {
      what: 'Command to verdict against doing it by hand: CPU',
      measured: `${(botMs / handMs).toFixed(3)}× (${botMs.toFixed(0)} ms and ${handMs.toFixed(0)} ms); ${afterMs.toFixed(0)} ms more after the verdict`,
      target: '0.07× or less',
      holds: botMs <= 0.07 * handMs,
    },
    {
      what: 'The same on the clock',
      measured: `${(botWallMs / handWallMs).toFixed(2)}× (${botWallMs.toFixed(0)} ms and ${handWallMs.toFixed(0)} ms)`,
      target: 'under 1×',
      holds: botWallMs < handWallMs,
    },
  ];
}
