import { expect, it } from 'vitest';
import { nextRunMs, parseSchedule } from '../../../src/features/digests/rules/schedule.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';

it.each([
  ['daily 09:00 Europe/Berlin', '0 9 * * *', 'Europe/Berlin'],
  ['daily', '0 9 * * *', 'Asia/Tokyo'],
  ['Daily at 5:30 PM utc', '30 17 * * *', 'UTC'],
  ['daily 12am', '0 0 * * *', 'Asia/Tokyo'],
  ['daily noon', '0 12 * * *', 'Asia/Tokyo'],
  ['weekdays 9am', '0 9 * * 1-5', 'Asia/Tokyo'],
  ['weekly mon 09:00', '0 9 * * 1', 'Asia/Tokyo'],
  ['weekly on Sundays', '0 9 * * 0', 'Asia/Tokyo'],
  ['weekly tue,thurs 18:15 america/new_york', '15 18 * * 2,4', 'America/New_York'],
  ['9am', '0 9 * * *', 'Asia/Tokyo'],
  ['at 9:30 pm GMT', '30 21 * * *', 'GMT'],
  ['daily 09:00 Europe/Kyiv', '0 9 * * *', 'Europe/Kyiv'],
  ['09:00 daily', '0 9 * * *', 'Asia/Tokyo'],
  ['noon weekly mon Europe/London', '0 12 * * 1', 'Europe/London'],
  ['*/30 8-18 * * mon-fri', '*/30 8-18 * * mon-fri', 'Asia/Tokyo'],
  ['cron 0 9 1 * * Europe/Berlin', '0 9 1 * *', 'Europe/Berlin'],
])('reads %s', (text, cron, timezone) => {
  expect(parseSchedule(text, 'Asia/Tokyo')).toMatchObject({ cron, timezone });
});

it.each([
  '',
  'sometimes',
  'daily 24:00',
  'daily 13pm',
  'daily 9:75',
  'daily 09:00 Europe/Atlantis',
  'daily 09:00 10:00',
  'weekly 09:00',
  '* * * *',
  '* * * * * *',
  '61 * * * *',
  '0 H * * *',
  '0 9 31 2 *',
])('refuses %j', (text) => {
  expect(() => parseSchedule(text, 'UTC')).toThrow(/is not a schedule: .*weekdays 9am/);
});

it.each([
  ['skipped', '2027-03-27T12:00Z', '2027-03-28T01:30Z', '2027-03-29T00:30Z'],
  ['repeated', '2027-10-30T12:00Z', '2027-10-31T00:30Z', '2027-11-01T01:30Z'],
])('runs once in an hour that is %s, whenever it is asked', (_, from, first, second) => {
  const schedule = parseSchedule('daily 02:30', 'Europe/Berlin');
  const runs = new Set<number>();
  for (let atMs = Date.parse(from); atMs < Date.parse(second); atMs += 20 * MINUTE_MS) {
    runs.add(nextRunMs(schedule, atMs));
  }
  expect([...runs]).toEqual([Date.parse(first), Date.parse(second)]);
});

it.each([
  ['BST', 'Europe/London'],
  ['est', 'America/New_York'],
  ['IST', 'Asia/Kolkata'],
  ['PDT', 'America/Los_Angeles'],
  ['ECT', 'Europe/Berlin'],
])('refuses the abbreviation %s, and suggests %s', (abbreviation, zone) => {
  expect(() => parseSchedule(`daily 9am ${abbreviation}`, 'UTC')).toThrow(
    new RegExp(`such as [^.]*${zone}`),
  );
});

it('still runs a stored schedule whose zone is an abbreviation', () => {
  const stored = { cron: '0 9 * * *', timezone: 'EST', phrase: '' };
  expect(nextRunMs(stored, Date.parse('2027-01-01T00:00Z'))).toBe(Date.parse('2027-01-01T14:00Z'));
});

it('is strictly after the moment asked about', () => {
  const fridayMs = Date.parse('2027-01-01T09:00Z');
  expect(nextRunMs(parseSchedule('weekdays 9am', 'UTC'), fridayMs)).toBe(
    Date.parse('2027-01-04T09:00Z'),
  );
});
