import { expect, test } from 'vitest';
import { consume } from '../../../src/platform/system/http.ts';

test('a large body is freed once it has been read, or has failed to be', () => {
  const [read, failed] = [Buffer.alloc(300_000, 'a'), Buffer.alloc(300_000)];
  expect(consume(read, String)).toBe('a'.repeat(300_000));
  expect(() => consume(failed, (body) => JSON.parse(String(body)))).toThrow(SyntaxError);
  expect([read.length, failed.length]).toEqual([0, 0]);
});

test('a small body leaves the buffers that share its memory as they are', () => {
  const [body, neighbour] = ['body', 'neighbour'].map((text) => Buffer.from(text));
  expect(consume(body, String)).toBe('body');
  expect(String(neighbour)).toBe('neighbour');
});
