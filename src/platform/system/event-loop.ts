import { setImmediate as yieldTurn } from 'node:timers/promises';

let lastTurn: Promise<void> = Promise.resolve();

/**
 * Waits for a turn of the event loop that no other caller gets, so that a command can come in between
 * any two pieces of heavy work. Callers that merely yield at the same time would all go on in one turn.
 */
export function ownTurn(): Promise<void> {
  lastTurn = lastTurn.then(() => yieldTurn());
  return lastTurn;
}
