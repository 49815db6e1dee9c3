import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ProblemError } from '../../../src/core/node/problem.ts';
import { parseCommand } from '../../support/commands.ts';

const check = (...names: string[]) => ({ kind: 'check', names });

test.each([
  ['', check()],
  [' HELP me', { kind: 'help' }],
  ['—help', { kind: 'help' }],
  ['Node-1', check('node-1')],
  ["`node-1`\u00a0“node-2”, 'node-3';*node-4*.", check('node-1', 'node-2', 'node-3', 'node-4')],
  ['node–1 node\u20111 \u200bnode-1?', check('node-1')],
  [
    '<http://a.example.org|a.example.org> <https://b.example.org/>',
    check('a.example.org', 'b.example.org'),
  ],
  ['/kubelet-check prod/node-1', check('prod/node-1')],
  ['MyProdCluster/node-4', check('myprodcluster/node-4')],
  [
    'MyProdCluster:443/a eu.MyProdCluster/b MyBigPool-1',
    check('myprodcluster:443/a', 'eu.myprodcluster/b', 'mybigpool-1'),
  ],
  ['KubeNodeNotReady node-4', check('KubeNodeNotReady node-4')],
  ['env=prod machine=node-4', check('env=prod machine=node-4')],
  ['check restart', check('restart')],
  ['fd00::1', check('fd00::1')],
  ['ALL prod', { kind: 'all', rest: 'prod' }],
  ['-l Pool=a,zone!=b', { kind: 'all', rest: '-l Pool=a,zone!=b' }],
  ['—selector a=b', { kind: 'all', rest: '--selector a=b' }],
  ['Digest `0 9 * * *` Europe/Berlin', { kind: 'digest', rest: '0 9 * * * Europe/Berlin' }],
  ['pause', { kind: 'pause', rest: '' }],
  ['pause-1 stop.example.org', check('pause-1', 'stop.example.org')],
  ['pause:3.9', check('pause:3.9')],
  ['rollout stop', { kind: 'pause', rest: '' }],
  ['auto-restart pause', { kind: 'pause', rest: '' }],
  ['auto-restart —off', { kind: 'auto-restart off', before: '', after: '' }],
  ['check pause', check('pause')],
  ['stop the digest', check('stop', 'the', 'digest')],
  ['auto-restart a -l b=c stop', { kind: 'auto-restart off', before: ' a -l b=c', after: '' }],
  ['auto-restart a off in b', { kind: 'auto-restart off', before: ' a', after: ' in b' }],
  ...[
    'a until month end',
    'a for 1d -l b=off',
    'a for 1d -l b in (on, off)',
    'off-heap for 1d',
  ].map((rest) => [`auto-restart ${rest}`, { kind: 'auto-restart', rest }]),
  [
    'restart a --now its --containerd flag --now',
    { kind: 'restart', names: ['a'], emergency: 'its --containerd flag --now' },
  ],
  ['history  Node-1', { kind: 'history', rest: 'node-1' }],
  ['restart a,b', { kind: 'restart', names: ['a', 'b'], emergency: null }],
  [
    "restart a —now It can't wait &amp; burns",
    { kind: 'restart', names: ['a'], emergency: "It can't wait & burns" },
  ],
])('%j', (typed, command) => {
  expect(parseCommand(typed)).toEqual(command);
});

test.each([
  'restart',
  'restart a --now',
  'restart a b --now why',
  'restart a --force',
  'resume a b',
  'a --json',
])('%j is refused with an example or a pointer to help', (typed) =>
  expect(() => parseCommand(typed)).toThrow(/\/kubelet-check (help|restart)/),
);

test('any text is a command or a clear refusal', () => {
  const word = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('restart', '--now', 'check', '-l', '<', '`'),
  );
  fc.assert(
    fc.property(fc.array(word), (words) => {
      try {
        return 'kind' in parseCommand(words.join(' '));
      } catch (error) {
        return error instanceof ProblemError;
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
