import { type Demo, startDemo } from '../demo/start-demo.ts';
import { environmentFor } from './settings.ts';

export interface DemoFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly port?: number;
}

/** Only a flag selects a real cluster: a KUBECONFIG that happens to be set must not. */
export async function demo(flags: DemoFlags): Promise<number> {
  const { kubeconfig, context, port } = flags;
  // Not `once`: npm passes Ctrl-C on, and that second signal would cut the clean-up short.
  const interrupted = new Promise((resolve) =>
    process.on('SIGINT', resolve).on('SIGTERM', resolve),
  );
  const real = kubeconfig || context ? { context, env: environmentFor(flags) } : undefined;
  const running = await startDemo({ port, real });
  process.stdout.write(greeting(running));
  await interrupted;
  await running.stop();
  return 0;
}

function greeting({ url, realCluster }: Demo): string {
  const lines =
    realCluster === null
      ? [
          'Slack and the cluster are simulated; the bot is real.',
          'Type /kubelet-check node-1 there.',
        ]
      : [
          `Slack is simulated, but the cluster ${realCluster} is real, and so are restarts.`,
          'Type /kubelet-check there.',
        ];
  return `\nThe demo is at ${url}\n\n${lines.join('\n')} Ctrl-C stops it.\n`;
}
