import { expect, onTestFinished, test, vi } from 'vitest';
import { createLog } from '../../../src/platform/system/log.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';

test('secrets are scrubbed from any field, and the line stays JSON', () => {
  const lines: string[] = [];
  const log = createLog({
    level: 'info',
    secrets: ['pa"ss', 'info', '1'],
    destination: { write: (line) => void lines.push(line) },
  });
  const err = new Error(
    'POST https://hooks.slack.com/actions/T1/2/abc failed for xoxb-12-ab with pa"ss',
  );
  log.error(
    { err, count: 12, nested: { url: 'wss://socket.example.org/link/?ticket=abc' } },
    'xapp-1-A-2 failed',
  );
  expect(lines.join()).not.toMatch(/abc|xoxb|xapp|pa\\"ss/);
  expect(JSON.parse(lines[0]!)).toMatchObject({
    count: 12,
    msg: '[secret] failed',
    err: { message: expect.stringMatching(/^POST \[secret\] failed/) },
  });
});

test('a flood of one warning is cut and counted, and hides no other line', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines: { msg: string }[] = [];
  const destination = { write: (line: string) => void lines.push(JSON.parse(line)) };
  const log = createLog({ level: 'info', destination });
  const count = (message: string) => lines.filter(({ msg }) => msg === message).length;
  for (let at = 0; at < 1000; at++) {
    log.child({ cluster: 'a' }).warn({ at }, 'full');
    log.info({ audit: { at } }, 'audit');
    log.warn({ audit: { at } }, 'audit');
  }
  log.child({ cluster: 'b' }).warn('full');
  expect([count('full'), count('audit')]).toEqual([11, 2000]);
  vi.advanceTimersByTime(MINUTE_MS);
  expect(lines.at(-1)).toMatchObject({ line: 'full, a', count: 990 });
  log.warn({ cluster: 'a' }, 'full');
  expect(count('full')).toBe(12);

  lines.length = 0;
  for (let at = 0; at < 1000; at++) log.error(`attempt ${at} failed`);
  expect(lines.length).toBeLessThan(200);
});
