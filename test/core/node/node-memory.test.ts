import { expect, test } from 'vitest';
import { toNodeMemory } from '../../../src/core/node/node-memory.ts';

test('a node above its size has nothing available, though its kubelet reports nearly 2^64 bytes', () => {
  const memory = { availableBytes: 2 ** 64 - 191_012_864, workingSetBytes: 453_156_864 };
  expect(toNodeMemory({ node: { nodeName: 'a', memory }, pods: [] }).availableBytes).toBe(0);
});
