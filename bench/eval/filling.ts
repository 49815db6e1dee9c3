/** Whether a node that fills pages in time, and one that only works hard does not. */
import { addAccount } from '../../src/core/diagnosis/node/accounts.ts';
import { shortageOf } from '../../src/core/diagnosis/node/shortage.ts';
import type { Account } from '../../src/core/node/account.ts';
import { toAccount } from '../../src/core/node/divide-memory.ts';
import type { NodeCause } from '../../src/core/node/node-cause.ts';
import { mayBeFullOfFiles } from '../../src/core/node/node-memory.ts';
import { findProblem } from '../../src/core/node/node-problem.ts';
import { toNodeInfo } from '../../src/core/node/node.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { EMPTY_SNAPSHOT } from '../../src/core/node/snapshot.ts';
import { HOUR_MS, MINUTE_MS } from '../../src/core/node/units.ts';
import { isShrinking, nextRoom } from '../../src/features/nodes/rules/last-room.ts';
import { trackedOf } from '../../src/features/nodes/rules/tracked-node.ts';
import { chooseToSurvey, needsCloseLook } from '../../src/features/sweep/rules/surveys.ts';
import { type FillingNode, fillingNode, type Growth } from './filling-node.ts';
import { countOf, type Measure } from './measure.ts';

/** In minutes, as all times here. */
const SWEEP = 5;
const WEEK = 7 * 1440;
const STEADY_FOR = 30;
/** An alert is not repeated within this time. */
const CALM = 6 * 60;

interface Page {
  readonly minute: number;
  readonly cause: NodeCause | null;
  readonly latest: number;
}

/**
 * Sweeps one node of a large cluster by the bot's own rules, and returns each sweep's page. Verdicts
 * on leaks play no part, so the forecast alone must find every kind of growth.
 */
function pagesOf(world: FillingNode, minutes: number): Page[] {
  const node = toNodeInfo({ metadata: { name: 'node-1' } });
  const pages: Page[] = [];
  let tracked = trackedOf(node, null);
  let accounts: Account[] = [];
  for (let minute = 0; minute < minutes; minute += SWEEP) {
    const atMs = minute * MINUTE_MS;
    const reading = { atMs } as Reading;
    const answer = { node, tracked, latest: { reading, pressure: false } };
    const judged = new Set(minute % 60 === 0 ? [answer] : []);
    const look = chooseToSurvey([answer], { judged, roundMs: HOUR_MS, isRoutine: true }).get(
      answer,
    );
    if (!look) continue;
    const { memory, tmpfsBytes } = world.at(minute);
    if (look === 'glance' && !isShrinking(tracked.room, atMs, memory)) {
      tracked = { ...tracked, glancedAtMs: atMs };
      continue;
    }
    const judge = (isClose: boolean) => {
      const host = isClose && mayBeFullOfFiles(memory) ? { tmpfsBytes } : undefined;
      const snapshot = { ...EMPTY_SNAPSHOT, observedAtMs: atMs, memory, host };
      accounts = addAccount(accounts, toAccount(snapshot)!);
      const found = shortageOf({ snapshot, history: [], accounts, incidents: [] }, []);
      return { snapshot, brief: { ...tracked.brief, ...found } };
    };
    // A cluster of one would give this node all the close looks that a large one shares out.
    const isClose = look === 'close' && tracked.brief.problems.length > 0;
    const first = judge(isClose);
    const { snapshot, brief } =
      !isClose && needsCloseLook(tracked.brief, first.brief) ? judge(true) : first;
    tracked = {
      ...tracked,
      brief,
      surveyedAtMs: atMs,
      room: nextRoom(tracked.room, accounts.at(-1), snapshot),
    };
    const { growth, severity } = findProblem(brief.problems, 'filling') ?? {};
    if (growth && severity !== 'low')
      pages.push({ minute, cause: brief.cause, latest: growth.latestSeconds / 60 });
  }
  return pages;
}

function firstEviction(world: FillingNode, from: number, until: number): number | null {
  for (let minute = from; minute < until; minute++) if (world.at(minute).isEvicting) return minute;
  return null;
}

/** A page is false unless an eviction follows within an hour, or within three times its forecast. */
function falsePagesOf(seed: number): number {
  const world = fillingNode(seed, 2 * WEEK, false);
  let [count, quietUntil] = [0, 0];
  for (const { minute, latest } of pagesOf(world, WEEK)) {
    const isTold = minute >= quietUntil;
    quietUntil = minute + CALM;
    if (isTold && firstEviction(world, minute, minute + Math.max(60, 3 * latest)) === null) count++;
  }
  return count;
}

/** Null if the node's first eviction came with less than half an hour of growth before it. */
function warningOf(seed: number): { isPaged: boolean; isRight: boolean } | null {
  const world = fillingNode(seed, WEEK, true);
  const { from } = world.growths.at(-1)!;
  const evicted = firstEviction(world, Math.ceil(from), WEEK) ?? 0;
  if (evicted - from < STEADY_FOR) return null;
  const page = pagesOf(world, evicted).find(({ minute }) => minute > from);
  // A job that is climbing at the time may be what tips the node over, and is then as right.
  const holds = ({ kind, name, from: start, until }: Growth): boolean =>
    !!page &&
    page.cause?.kind === kind &&
    page.cause.name === name &&
    start < page.minute &&
    evicted <= until;
  return { isPaged: !!page, isRight: world.growths.some(holds) };
}

export function fillingMeasures(seeds: readonly number[]): Measure[] {
  const warnings = seeds.flatMap((seed) => warningOf(seed) ?? []);
  const falsePages = seeds.reduce((sum, seed) => sum + falsePagesOf(seed), 0);
  return [
    {
      name: 'Evictions after 30 minutes or more of steady growth, paged beforehand',
      count: countOf(warnings, ({ isPaged }) => isPaged),
    },
    {
      name: 'The same, with the right holder in the first page',
      count: countOf(warnings, ({ isRight }) => isRight),
      target: { atLeast: 0.95 },
    },
    {
      name: 'Pages for filling with no eviction to follow, in node-weeks',
      count: { part: falsePages, whole: seeds.length },
      target: { under: 100 },
    },
  ];
}
