import { expect, test } from 'vitest';
import { ownTurn } from '../../../src/platform/system/event-loop.ts';

test('what falls due during one piece of work comes before the next piece', async () => {
  const order = [];
  const work = async (name) => {
    await ownTurn();
    order.push(name);
    setImmediate(() => order.push('command'));
  };
  await Promise.all(['a', 'b', 'c'].map(work));
  expect(order).toEqual(['a', 'command', 'b', 'command', 'c']);
});
