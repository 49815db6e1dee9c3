import Papa from 'papaparse';
import { expect, it } from 'vitest';
import { toCsv } from '../../../src/features/nodes/views/csv.ts';
import { quoted } from '../../../src/migration/nodes.ts';
import { healthy, leaking } from '../sweep/samples.ts';

const rowsOf = (...briefs) =>
  toCsv([{ cluster: 'prod', briefs }])
    .split('\r\n')
    .slice(1, -1);

it('lists the worst first, with numbers left as numbers', () => {
  const rows = rowsOf(healthy('a', { growth: { of: 'rss', bytesPerDay: -5.4 } }), leaking('b'));
  expect(rows[0]).toMatch(/^"prod","b","leak","high","v1.36.1",20,115343360,,,"pod-sync-context"/);
  expect(rows[1]).toBe(
    '"prod","a","healthy","none","v1.36.1",20,115343360,-5,,,,,,,,,,,,,,,"ok",,,,',
  );
});

it.each(['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '1e5', '0123', '10-1-5', 'mar-1', 'true'])(
  'keeps %j from being evaluated',
  (text) => expect(rowsOf(healthy(text))[0]).toContain(`,"'${text}",`),
);

it('keeps a cell in its place', () => {
  const rows = rowsOf(healthy('a', { verdict: 'suspect', summary: quoted('say "x",\r\n=1;=2') }));
  expect(rows).toEqual([expect.stringContaining(`"say ""x"",  =1;'=2"`)]);
});

it('writes times that a program can parse, and lets no formula pass for one', () => {
  const evictionAtMs = Date.UTC(2027, 0, 2, 3);
  const csv = toCsv([{ cluster: 'prod', briefs: [leaking('a', { evictionAtMs })] }]);
  const [row] = Papa.parse<Record<string, string>>(csv, { header: true }).data;
  expect(Date.parse(row.earliest_eviction)).toBe(evictionAtMs);
  expect(rowsOf(healthy('2027-01-02T03:00:00Z+cmd()'))[0]).toContain(`"'2027`);
});
