import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseMetrics } from '../../../src/core/node/kubelet-metrics.ts';
import { loadRecording } from '../../../src/demo/cluster/recording.ts';

const { metrics } = loadRecording('healthy-busy');
const parse = (page: string) => parseMetrics(Buffer.from(page), 0);

it('reads the same from a page whose families are in any order', () => {
  const withoutComments = parse(metrics.replaceAll(/^#.*\n/gm, ''));
  expect(Object.values(withoutComments!.reading)).not.toContain(null);
  expect(parse(metrics)).toEqual(withoutComments);
  const families = metrics.split(/^(?=# HELP)/m);
  const anyOrder = fc.shuffledSubarray(families, { minLength: families.length });
  fc.assert(
    fc.property(anyOrder, (shuffled) => {
      expect(parse(shuffled.join(''))).toEqual(withoutComments);
    }),
    { seed: 1, numRuns: 30 },
  );
});
