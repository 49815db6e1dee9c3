import { expect, test } from 'vitest';
import { createLog } from '../src/adapters/system/log.ts';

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
