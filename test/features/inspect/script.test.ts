import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../../src/core/node/units.ts';
import { readHostMemory } from '../../../src/features/analyze/readers/paste.ts';
import { SCRIPT } from '../../../src/features/inspect/script.ts';

type Process = [name: string, mib: number, cgroup: string];
const UID = '0b6d1c1e-52a5-4a4f-9d57-1f0a6c7d8e9f';

/** Runs the script over a folder that is laid out as `/proc` is. */
function runOver(shell: string[], processes: Process[]) {
  const proc = mkdtempSync(join(tmpdir(), 'kubelet-check-proc-'));
  onTestFinished(() => rmSync(proc, { recursive: true }));
  writeFileSync(join(proc, 'meminfo'), readFileSync('/proc/meminfo'));
  for (const [at, [name, mib, cgroup]] of processes.entries()) {
    const folder = join(proc, String(at + 1));
    mkdirSync(folder);
    const anonymous = `RssAnon:\t${String(mib * 1024).padStart(8)} kB`;
    writeFileSync(join(folder, 'status'), `VmRSS:\t 9999999 kB\n${anonymous}\n`);
    writeFileSync(join(folder, 'comm'), `${name}\n`);
    // Without a cgroup, it is a process that ends while it is read.
    if (cgroup) writeFileSync(join(folder, 'cgroup'), `${cgroup}\n`);
  }
  const [program, ...args] = shell;
  const input = SCRIPT.replace('cd /proc', `cd ${proc}`);
  return execFileSync(program, args, { input, encoding: 'utf8' });
}

const rowsOf = (output: string) =>
  output
    .split('COMMAND\n')[1]
    .trim()
    .split('\n')
    .map((row) => row.trim().replaceAll(/ +/g, ' '));

const SHELLS = [['sh'], ['bash'], ['busybox', 'sh']].filter(([name]) => existsSync(`/bin/${name}`));

describe.skipIf(process.platform !== 'linux').each(SHELLS)('in %s', (...shell) => {
  test('it sums by unit and name, in every layout of cgroups', () => {
    const runtime = '0::/../../../../system.slice/containerd.service';
    const output = runOver(shell, [
      ['containerd-shim', 5, runtime],
      ['shipper', 700, '4:memory:/system.slice\n1:name=systemd:/system.slice/logs.service\n0::/'],
      ['containerd', 30, runtime],
      ['containerd-shim', 6, runtime],
      ['ended', 900, ''],
      ['java', 100, '0::/kubepods.slice/kubepods-pod1.slice/cri-containerd-1.scope'],
      ['nginx', 10, `0::/../../../burstable/pod${UID}/abc`],
      ['containerd', 1, `0::/../../pod${UID}/abc/system.slice/containerd.service`],
      ['kubelet', 40, '0::/podruntime/kubelet'],
      ['kubelet', 3, '0::/user.slice/user@1000.service/app.slice/kubelet.service'],
      ['init', 2, '0::/../../../..'],
    ]);
    expect(rowsOf(output)).toEqual([
      '1 716800 logs.service shipper',
      '3 113664 kubepods.slice -',
      '1 40960 kubelet kubelet',
      '1 30720 containerd.service containerd',
      '2 11264 containerd.service containerd-shim',
      '1 3072 user@1000.service kubelet',
      '1 2048 - init',
    ]);
    expect(readHostMemory(output).holders).toEqual(
      expect.arrayContaining([
        { kind: 'host', name: 'logs.service', bytes: 700 * MIB },
        { kind: 'runtime', name: 'containerd', bytes: 30 * MIB },
        { kind: 'runtime', name: expect.stringContaining('shim'), bytes: 11 * MIB },
      ]),
    );
  });

  test('a name makes no row, no figure and no markup', () => {
    const names = [
      'x\n1 99999999 a b',
      'Shmem: 9 kB',
      '<!here> `id` *',
      '\u001b[2J\u202e',
      '',
      'a\\n',
    ];
    const output = runOver(
      shell,
      names.map((name, at) => [name, at + 1, `0::/a b\t${at}`]),
    );
    expect(rowsOf(output)).toHaveLength(names.length);
    for (const row of rowsOf(output)) expect(row).toMatch(/^1 \d{4} a_b_\d [\w\\-]+$/);
    expect(readHostMemory(output).tmpfsBytes).not.toBe(9 * 1024);
  });

  test('it fits a termination message, and keeps the largest', () => {
    const many = Array.from({ length: 60 }, (_, at): Process => {
      return ['n'.repeat(60), 900_000 + at, `0::/${at}${'u'.repeat(200)}.service`];
    });
    const output = runOver(shell, many);
    expect(output.length).toBeLessThanOrEqual(4096);
    expect(rowsOf(output)[0]).toMatch(/^1 \d+ 59u/);
  });
});
