import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

function runDemo(...flags) {
  const temp = mkdtempSync(join(tmpdir(), 'demo-command-'));
  const env = { TMPDIR: temp, KUBECONFIG: join(temp, 'ignored') };
  const child = spawn(process.execPath, ['dist/cli/main.js', 'demo', ...flags], { env });
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(temp, { recursive: true });
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (output += chunk));
  return { child, temp, output: () => output, closed: once(child, 'close') };
}

it('prints the address of its page, and leaves nothing behind on Ctrl-C', async () => {
  const { child, temp, output, closed } = runDemo();
  await expect.poll(output).toContain('Slack and the cluster are simulated');
  const response = await fetch(/http:\/\/127\.0\.0\.1:\S+/.exec(output())[0]);
  expect(await response.text()).toContain('<title>kubelet-check demo');
  expect(readdirSync(temp)).not.toEqual([]);
  child.kill('SIGINT');
  expect(await closed).toEqual([0, null]);
  expect(readdirSync(temp)).toEqual([]);
});

it('stops when the kubeconfig that it is given does not exist', async () => {
  const { output, closed } = runDemo('--kubeconfig', 'no-such-file');
  expect(await closed).toEqual([2, null]);
  expect(output()).toContain('no-such-file');
});
