// Which of the long cases this run takes. CI has time for only some, so commits take them in turn.
import { execFileSync } from 'node:child_process';

/** Each turn has a long case, and a moment at which the bot is killed. */
const TURNS = [
  ['doomed-pod', 'kill-before-click'],
  ['not-ready', 'kill-in-pre-flight'],
  ['digest-button', 'kill-before-pod'],
  ['slow-scrapes', 'kill-while-waiting'],
  ['evicted-pod', 'kill-while-verifying'],
  ['chart-upgrade', 'kill-before-clean-up'],
] as const;

export type LongCase = (typeof TURNS)[number][number];

/** Runs every turn's cases, and those that wait for longer than CI could. */
export const FULL = process.env.E2E_FULL === 'true';

function chooseTurn(): number {
  const { E2E_TURN } = process.env;
  if (E2E_TURN) {
    if (/^\d$/.test(E2E_TURN) && TURNS[Number(E2E_TURN)]) return Number(E2E_TURN);
    throw new Error(`E2E_TURN must be a number from 0 to ${TURNS.length - 1}`);
  }
  const commit = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' });
  return Number.parseInt(commit.slice(0, 8), 16) % TURNS.length;
}

const turn = chooseTurn();
const chosen: readonly LongCase[] = TURNS[turn]!;

export const hasTurn = (name: LongCase) => FULL || chosen.includes(name);

/** Keeps the choice for the test files, even if someone commits meanwhile, and says what it is. */
export function fixTurn(): string {
  process.env.E2E_TURN = String(turn);
  return FULL
    ? 'All long cases run. To run them again: E2E_FULL=true npm run test:cluster'
    : `Of the long cases, ${chosen.join(' and ')} run. To run the same again: E2E_TURN=${turn} npm run test:cluster`;
}
