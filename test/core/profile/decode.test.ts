import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeProfile } from '../../../src/core/profile/decode.ts';
import { top } from '../../../src/core/profile/top.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { encode, LAST_LEAKING, problemFrom, profileOf, recorded } from './build.ts';

const gzipped = recorded(`${LAST_LEAKING}/goroutine.pb.gz`);
const plain = gunzipSync(gzipped);
const debug1 = recorded('formats/held-log-streams.goroutine-debug1.txt').toString();
const debug2 = gunzipSync(recorded('formats/held-log-streams.goroutine-debug2.txt.gz')).toString();
const heapText = gunzipSync(recorded('formats/context-leak.heap-debug1.txt.gz')).toString();

const decode = (content: string | Uint8Array) => decodeProfile(Buffer.from(content));
const refusal = (content: string | Uint8Array) => problemFrom(() => decode(content));
const cum = (content: string, suffix: string) =>
  top(decode(content)).rows.find(({ name }) => name.endsWith(suffix))?.cum;

describe('formats', () => {
  test('protobuf reads alike plain, gzipped, gzipped twice and with a newline after it', () => {
    const expected = decode(gzipped);
    expect(top(expected).total).toBeGreaterThan(500);
    for (const bytes of [plain, gzipSync(gzipped), Buffer.concat([gzipped, Buffer.from('\n')])]) {
      expect(decode(bytes)).toEqual(expected);
    }
  });

  test('goroutine text has the counts that its lines state', () => {
    expect(top(decode(debug1)).total).toBe(1598);
    expect(cum(debug1, 'fsnotify.(*inotify).readEvents')).toBe(704);
  });

  test('a dump has one sample for each goroutine, named without arguments or creators', () => {
    expect(top(decode(debug2)).total).toBe(debug2.match(/^goroutine \d+ /gm)?.length);
    expect(cum(debug2, 'logs.waitLogs')).toBe(debug2.match(/logs\.waitLogs\(/g)?.length);
    expect(top(decode(debug2)).rows.filter(({ name }) => /0x|created by/.test(name))).toEqual([]);
  });

  test('a text heap is unsampled: one 80-byte context stands for 6,554', () => {
    const text =
      'heap profile: 1: 80 [1: 80] @ heap/1048576\n1: 80 [1: 80] @ 0x1\n#\t0x0\tcontext.withCancel+0x1\tc.go:1\n';
    expect(decode(text).samples).toEqual([
      { stack: ['context.withCancel'], values: [6554, 524_328, 6554, 524_328] },
    ]);
  });

  test.each<[string, (text: string) => string | Uint8Array]>([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['a BOM', (text) => `\ufeff${text}`],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['a prompt above', (text) => `$ kubectl get --raw …\n${text}`],
    ['tabs pasted as spaces', (text) => text.replaceAll('\t', '    ').trimEnd()],
  ])('text with %s reads the same', (_, resave) => {
    const short = debug2.split('\n\n').slice(0, 50).join('\n\n');
    for (const text of [debug1, short]) expect(decode(resave(text))).toEqual(decode(text));
  });
});

describe('refusals', () => {
  const status = '{"kind":"Status","message":"nodes \\"x\\" is forbidden","code":403}';
  test.each<[string, string | Uint8Array, string, RegExp]>([
    ['nothing', '', 'file-empty', /empty/],
    ['a gzipped newline', gzipSync('\n'), 'file-empty', /empty/],
    ['an API error', status, 'saved-error', /is forbidden/],
    ['profiling off', 'profiling endpoint is disabled.\n', 'saved-error', /disabled/],
    [
      "kubectl's error",
      'Error from server (NotFound): nodes "x" not found\n',
      'saved-error',
      /not found/,
    ],
    ['half a gzip', gzipped.subarray(0, 3000), 'file-cut-off', /gzip/],
    ['half a text heap', heapText.slice(0, 1e6), 'file-cut-off', /314/],
    ['half the goroutines', debug1.slice(0, 900), 'file-cut-off', /1598/],
    ['a dump cut in a frame', debug2.slice(0, 150), 'file-cut-off', /middle/],
    [
      'PowerShell 5',
      Buffer.from(`\ufeff${gzipped.toString('latin1')}`, 'utf16le'),
      'file-mangled',
      /PowerShell/,
    ],
    ['PowerShell 7', gzipped.toString('utf8'), 'file-mangled', /PowerShell/],
    ["Java's format", '--- heapz 1 ---\nformat = java\n', 'not-a-profile', /Java/],
    ['a login page', '<!doctype html>', 'not-a-profile', /HTML/],
    [
      'a picture',
      Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'),
      'not-a-profile',
      /binary/,
    ],
    ['too many records', Buffer.alloc(5e6, Buffer.from([0x12, 0])), 'file-too-large', /records/],
  ])('%s', (_, content, code, cause) => {
    expect(refusal(content)).toMatchObject({ code, cause: expect.stringMatching(cause) });
  });

  test('a bomb is refused for its size, before its damaged end is reached', () => {
    const bomb = gzipSync(Buffer.alloc(70 * MIB), { level: 1 });
    expect(refusal(bomb.subarray(0, -20))?.code).toBe('file-too-large');
  });
});

describe('properties', () => {
  const seeded = { seed: 1, numRuns: 150 };
  const name = fc.stringMatching(/^[a-z]{1,5}\.[A-Z][a-z]{0,5}$/);
  const stack = fc.array(name, { minLength: 1, maxLength: 6 });

  test('protobuf round-trips, with inlining, negative values and values past 2^32', () => {
    const value = fc.integer({ min: -(2 ** 45), max: 2 ** 45 });
    fc.assert(
      fc.property(fc.array(fc.tuple(stack, value, value)), (samples) => {
        const profile = profileOf(['inuse_objects', 'inuse_space'], samples);
        expect(decode(encode(profile))).toMatchObject(profile);
      }),
      seeded,
    );
  });

  test('both goroutine texts give the same table', () => {
    const groups = fc.array(fc.tuple(stack, fc.integer({ min: 1, max: 4 })), { minLength: 1 });
    fc.assert(
      fc.property(groups, (samples) => {
        const expected = top(profileOf(['goroutine'], samples));
        const counted = samples.map(
          ([frames, count]) =>
            `${count} @ 0x1\n${frames.map((frame) => `#\t0x1\t${frame}+0x2\ta.go:3\n`).join('')}\n`,
        );
        const dumped = samples.map(([frames, count]) =>
          `goroutine 1 [select]:\n${frames.map((frame) => `${frame}({0x1?, 0x2})\n\ta.go:3 +0x2\n`).join('')}\n`.repeat(
            count,
          ),
        );
        expect(
          top(decode(`goroutine profile: total ${expected.total}\n${counted.join('')}`)),
        ).toEqual(expected);
        expect(top(decode(dumped.join('')))).toEqual(expected);
      }),
      seeded,
    );
  });

  test('protobuf that is cut anywhere is refused', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: plain.length - 1 }), (length) => {
        expect(refusal(plain.subarray(0, length))?.code).toMatch(/^(file-|not-a-profile)/);
      }),
      seeded,
    );
  });

  test('damage gives a profile or a stated cause, never a crash', () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 8 });
    const sources = [plain, gzipped, Buffer.from(debug1), Buffer.from(debug2.slice(0, 9000))];
    fc.assert(
      fc.property(fc.nat(3), edits, (which, changes) => {
        const bytes = Buffer.from(sources[which]);
        for (const [at, byte] of changes) bytes[(at * 7919) % bytes.length] = byte;
        expect(problemFrom(() => top(decode(bytes)))?.code).not.toBe('unexpected');
      }),
      seeded,
    );
  });
});
