import { type Demo, type DemoOptions, startDemo } from '../demo/start-demo.ts';

/** Runs the demo until Ctrl-C. */
export async function demo(options: DemoOptions): Promise<number> {
  // Not `once`: npm passes Ctrl-C on, and that second signal would cut the clean-up short.
  const interrupted = new Promise((resolve) =>
    process.on('SIGINT', resolve).on('SIGTERM', resolve),
  );
  const running = await startDemo(options);
  process.stdout.write(greeting(running));
  await interrupted;
  await running.stop();
  return 0;
}

export function onWait(node: string): void {
  process.stdout.write(`Waiting for the restart of ${node} to end. No other will begin.\n`);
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
