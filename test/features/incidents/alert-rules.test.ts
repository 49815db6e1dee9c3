import { expect, it } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import type { Case } from '../../../src/core/node/case.ts';
import type { NodeReport } from '../../../src/core/node/report.ts';
import { DAY_MS, HOUR_MS } from '../../../src/core/node/units.ts';
import { dueAlerts } from '../../../src/features/incidents/rules/due-alerts.ts';
import type { Incident } from '../../../src/features/incidents/rules/incident.ts';
import { followCase } from '../../../src/features/nodes/rules/follow-case.ts';
import {
  CONTEXT_LEAK,
  healthy,
  leaking,
  sightingOf,
  times,
  TOO_EARLY,
  VERIFIED,
} from '../sweep/samples.ts';

const UNKNOWN_LEAK = { ...CONTEXT_LEAK, id: 'unclassified', site: 'k8s.io/x.Grow' };

/** Each call is a sweep, and returns the reasons for the alerts that it raises. */
function watch() {
  const cases = new Map<string, Case | null>();
  const incidents = new Map<string, Incident>();
  let nowMs = HOUR_MS;
  return (
    statuses: NodeReport[],
    { restarted = [] as string[], snoozes = [], uncovered = [], afterMs = 0 } = {},
  ) => {
    nowMs += afterMs;
    const nodes = statuses.map((status) => {
      const seen = sightingOf(status, nowMs, restarted.includes(status.node));
      const known = followCase(cases.get(status.node) ?? null, seen, BUILT_IN_CATALOGUE);
      cases.set(status.node, known);
      return { brief: status, cases: known ? [known] : [], contact: 'answered' } as const;
    });
    const settings = { cluster: 'prod', watchesKubelet: true, minSeverity: 'high' } as const;
    const due = dueAlerts({ ...settings, nodes, snoozes, uncovered, nowMs }, [
      ...incidents.values(),
    ]);
    for (const { incident } of due) incidents.set(incident.cause, incident);
    return due.map(({ reason }) => reason);
  };
}

it('raises one alert for each cause, once it is severe enough', () => {
  const sweep = watch();
  expect(sweep([leaking('a', { severity: 'low' })])).toEqual([]);
  const nodes = [...times(41, leaking), leaking('a', { leak: UNKNOWN_LEAK })];
  expect(sweep(nodes)).toEqual(['raised', 'raised']);
  expect(sweep(nodes)).toEqual([]);
});

it('speaks again only for a new severity or twice the nodes', () => {
  const sweep = watch();
  const said = [4, 7, 8, 3, 15].map((count) => sweep(times(count, leaking)));
  expect(said).toEqual([['raised'], [], ['worse'], [], []]);
  expect(sweep([leaking('node-1', { severity: 'critical' })])).toEqual(['worse']);
});

it('does not flap with a verdict or a severity that does', () => {
  const sweep = watch();
  const critical = leaking('a', { severity: 'critical' });
  sweep([critical]);
  const dips = [
    leaking('a', { severity: 'low' }),
    healthy('a', { verdict: 'suspect' }),
    healthy('a'),
  ];
  expect(dips.flatMap((dip) => [...sweep([dip]), ...sweep([critical])])).toEqual([]);
});

it('calls a restart a mitigation, and only a verified fix the all-clear', () => {
  const sweep = watch();
  const fresh = (node) => healthy(node, { fix: TOO_EARLY });
  const fixed = (node) => healthy(node, { fix: VERIFIED });
  sweep([leaking('a'), leaking('b')]);
  expect(sweep([fresh('a'), leaking('b')], { restarted: ['a'] })).toEqual([]);
  expect(sweep([fresh('a'), fresh('b')], { restarted: ['b'] })).toEqual(['mitigated']);
  expect(sweep([fresh('a'), fresh('b')], { afterMs: 60 * DAY_MS })).toEqual([]);
  expect(sweep([leaking('a'), fresh('b')])).toEqual(['returned']);
  expect(sweep([fresh('a'), fixed('b')], { restarted: ['a', 'b'] })).toEqual(['mitigated']);
  expect(sweep([fixed('a'), fixed('b')])).toEqual(['cleared']);
  expect(sweep([fixed('a'), fixed('b')])).toEqual([]);
  expect(sweep([leaking('c')])).toEqual(['raised']);
});

it('waits for the nodes that replace the leaking ones to prove the fix', () => {
  const sweep = watch();
  const upgraded = healthy('c', { version: 'v1.36.3', fix: VERIFIED });
  sweep([leaking('a')]);
  expect(sweep([healthy('b', { fix: TOO_EARLY }), upgraded])).toEqual(['mitigated']);
  expect(sweep([healthy('b', { fix: TOO_EARLY }), upgraded])).toEqual([]);
  expect(sweep([upgraded])).toEqual(['cleared']);
});

it('clears a leak that no profile can disprove when a kubelet outlasts it', () => {
  const sweep = watch();
  sweep([leaking('a', { leak: UNKNOWN_LEAK })], { afterMs: DAY_MS });
  expect(sweep([healthy('a')], { restarted: ['a'] })).toEqual(['mitigated']);
  expect(sweep([healthy('a')], { afterMs: 3 * DAY_MS, restarted: ['a'] })).toEqual([]);
  expect(sweep([healthy('a')], { afterMs: 2 * DAY_MS })).toEqual([]);
  expect(sweep([healthy('a')], { afterMs: DAY_MS })).toEqual(['cleared']);
});

it.each([
  ['node', 'a'],
  ['cause', CONTEXT_LEAK.id],
  ['cluster', 'prod'],
])('is quiet for a snoozed %s until it ends or turns critical', (kind, name) => {
  const snoozes = [{ kind, name }];
  const [ending, worsening] = [watch(), watch()];
  expect(ending([leaking('a')], { snoozes })).toEqual([]);
  expect(ending([leaking('a')])).toEqual(['raised']);
  expect(worsening([leaking('a', { severity: 'critical' })], { snoozes })).toEqual(['raised']);
});

it("does not let one node's snooze cover another", () => {
  const snoozes = [{ kind: 'node', name: 'a' }];
  expect(watch()([leaking('a'), leaking('b')], { snoozes })).toEqual(['raised']);
});

it.each([
  ['node', 'a'],
  ['cluster', 'prod'],
])('tells of pressure on a snoozed %s once it evicts pods, and only once', (kind, name) => {
  const snoozes = [{ kind, name }];
  const pressed = (severity) => [
    healthy('a', { problems: [{ code: 'memory-pressure', severity }] }),
  ];
  const [snoozedFirst, toldFirst] = [watch(), watch()];
  expect(snoozedFirst(pressed('high'), { snoozes })).toEqual([]);
  expect(toldFirst(pressed('high'))).toEqual(['pressure']);
  for (const sweep of [snoozedFirst, toldFirst]) {
    const said = ['critical', 'high', 'critical'].map((each) => sweep(pressed(each), { snoozes }));
    expect(said).toEqual([['pressure'], [], []]);
  }
});
