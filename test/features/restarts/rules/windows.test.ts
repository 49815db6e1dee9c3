import { expect, test } from 'vitest';
import { parseWindow } from '../../../../src/platform/config/windows.ts';
import { nextOpeningMs } from '../../../../src/features/restarts/rules/windows.ts';

function next(windows: string, zone: string, now: string) {
  const policy = { RESTART_WINDOWS: windows.split(';').map(parseWindow), RESTART_TIMEZONE: zone };
  return new Date(nextOpeningMs(policy, Date.parse(now))).toISOString();
}

test.each([
  ['open now', 'mon-fri 09:00-17:00', 'UTC', '2026-06-17T16:59:30', '2026-06-17T16:59:30'],
  ['closed at its end', 'mon-fri 09:00-17:00', 'UTC', '2026-06-17T17:00:00', '2026-06-18T09:00:00'],
  [
    'over a weekend',
    'Weekdays 9:07 – 17:00',
    'Europe/Berlin',
    '2026-06-19T20:00:10',
    '2026-06-22T07:07:00',
  ],
  ['past midnight', 'sat 22:00-02:00', 'UTC', '2026-06-21T01:00:00', '2026-06-21T01:00:00'],
  ['not the night before', 'sat 22:00-02:00', 'UTC', '2026-06-20T01:00:00', '2026-06-20T22:00:00'],
  ['days that wrap', 'fri-mon 00:00-24:00', 'UTC', '2026-06-16T12:00:00', '2026-06-19T00:00:00'],
  [
    'the earlier of two',
    'thu 01:00-02:00;wed, sun 23:00-23:30',
    'UTC',
    '2026-06-17T12:00:00',
    '2026-06-17T23:00:00',
  ],
  [
    'a zone off the hour',
    '09:00-10:00',
    'Asia/Kathmandu',
    '2026-06-17T00:00:00',
    '2026-06-17T03:15:00',
  ],
  [
    'a start that spring skips',
    'sun 02:30-04:00',
    'Europe/Berlin',
    '2026-03-28T12:00:00',
    '2026-03-29T01:00:00',
  ],
  [
    'a window that spring skips',
    'sun 02:10-02:50',
    'Europe/Berlin',
    '2026-03-28T12:00:00',
    '2026-04-05T00:10:00',
  ],
  [
    'after clocks go back',
    'sun 04:00-05:00',
    'Europe/Berlin',
    '2026-10-24T12:00:00',
    '2026-10-25T03:00:00',
  ],
])('%s', (_, windows, zone, now, opens) => {
  expect(next(windows, zone, `${now}Z`)).toBe(`${opens}.000Z`);
});

test.each([
  'mon',
  'mon 9-17',
  'mo 09:00-17:00',
  'mon 09:00-25:00',
  'mon 09:00-09:00',
  'mon 09:00-17:00 Europe/Berlin',
  'mon-tue-wed 09:00-17:00',
])('%j is not a window', (text) => expect(() => parseWindow(text)).toThrow(/expected|whole day/));
