import { familyOf } from '../../../core/node/system-pods.ts';
import type { Account } from '../../../core/node/account.ts';
import { type NodeStatus, componentKey } from '../../../core/node/node-status.ts';
import type { Component } from '../../../core/node/target.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { type LeakTrail, followTrail } from './leak-trail.ts';

/** The latest leak of a component other than the kubelet. */
export interface OtherTrail {
  readonly component: Component;
  readonly trail: LeakTrail;
  /** A runtime's start time does not move at a restart, so a fall to this size stands for one. */
  readonly freedBelowBytes: number;
}

const MAX_TRAILS = 4;

export function followOtherTrails(
  before: readonly OtherTrail[],
  status: NodeStatus,
  account: Account | undefined,
): readonly OtherTrail[] {
  const leaking = status.others.filter(({ leak }) => leak !== null);
  if (!account || before.length + leaking.length === 0) return before;
  const components = new Map(
    [...leaking, ...before].map(({ component }) => [componentKey(component), component]),
  );
  return [...components].slice(0, MAX_TRAILS).flatMap(([kind, component]) => {
    const isSame = (each: { component: Component }): boolean =>
      componentKey(each.component) === kind;
    const earlier = before.find(isSame);
    const now = status.others.find(isSame) ?? wellStatus(status);
    const isFreed = bytesOf(account, component, status.node) < (earlier?.freedBelowBytes ?? 0);
    const trail = followTrail(earlier?.trail ?? null, {
      status: now,
      reading: { atMs: account.atMs, processStartMs: leakStartMs(now, account.atMs) },
      isNewProcess: isFreed && earlier?.trail.restarted === false,
      isProvable: () => false,
    });
    const freedBelowBytes = now.leak
      ? (now.rssBytes ?? 0) - (now.leak.bytes ?? 0) / 2
      : (earlier?.freedBelowBytes ?? 0);
    return trail ? { component, trail, freedBelowBytes } : [];
  });
}

/** It stands in for the start of the process, which sets how long a fix must hold. */
function leakStartMs({ leak, growthBytesPerDay }: NodeStatus, nowMs: number): number | null {
  return leak?.bytes && growthBytesPerDay
    ? nowMs - (leak.bytes / growthBytesPerDay) * DAY_MS
    : null;
}

/** A restart frees a leak, and a summary that fails hides it. Neither is a fix. */
export function unfixedOthers(trails: readonly OtherTrail[], { others }: NodeStatus): Component[] {
  const unwell = new Set(others.map(({ component }) => componentKey(component)));
  return trails
    .filter(
      ({ component, trail }) => trail.fixedBy === null && !unwell.has(componentKey(component)),
    )
    .map(({ component }) => component);
}

/** The status of another component against which there is nothing. */
export function wellStatus(node: NodeStatus): NodeStatus {
  return { ...node, verdict: 'healthy', severity: 'none', leak: null, fix: null };
}

function bytesOf(account: Account, { id, family }: Component, node: string): number {
  if (id === 'runtime') return account.runtimeAnonymousBytes ?? account.bytes.runtime ?? 0;
  if (id === 'unaccounted') return account.restAnonymousBytes ?? account.bytes.rest ?? 0;
  return account.agents.find(({ name }) => familyOf(name, node) === family)?.bytes ?? 0;
}
