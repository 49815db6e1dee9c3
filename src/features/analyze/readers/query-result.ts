import { z } from 'zod';
import { checkCount, notAProfile } from '../../../core/profile/refusals.ts';
import { LEAST_BYTES, MAX_PROCESSES, type Parts, plausibleTime } from './parts.ts';
import { processesIn, seriesOfProcess } from './processes.ts';
import { pairsText, RSS } from './sample.ts';

const Point = z.tuple([z.number(), z.string()]);
const Result = z.object({
  data: z.object({
    result: z.array(
      z.object({
        metric: z.record(z.string(), z.string()),
        value: Point.optional(),
        values: z.array(Point).optional(),
      }),
    ),
  }),
});
const MEMORY = /resident_memory_bytes$|^container_memory_(rss|working_set_bytes)$/;

/** An answer of Prometheus's `query` or `query_range`; null if the value is something else. */
export function readQueryResult(json: unknown): Parts[] | null {
  // Parsing would copy every point, and describe every one that is wrong.
  if (!z.validate(Result, json)) return null;
  const { result } = json.data;
  checkCount(result.length, MAX_PROCESSES, 'series');
  const samples = result.flatMap(({ metric, value, values = [] }, id) => {
    // A function or a sum drops the metric's name, and then only the size tells that it is bytes.
    const { __name__ = '' } = metric;
    if (__name__ !== '' && !MEMORY.test(__name__)) return [];
    const labels = { prometheus: pairsText(Object.entries({ ...metric, __name__ })), id };
    const sizes = (value ? [value] : values)
      .map(([seconds, bytes]) => ({
        labels,
        measure: RSS,
        value: Number(bytes),
        atMs: plausibleTime(seconds * 1000),
      }))
      .filter((size) => size.atMs && size.value > 0 && Number.isFinite(size.value));
    return sizes.some((size) => size.value >= LEAST_BYTES) ? sizes : [];
  });
  if (samples.length > 0) return processesIn(samples).flatMap(seriesOfProcess);
  throw notAProfile(
    "an answer of Prometheus's that has no process's memory in bytes",
    'Query `process_resident_memory_bytes`.',
  );
}
