import * as z from 'zod';
import { checkCount, notAProfile } from '../../../core/profile/refusals.ts';
import { LEAST_BYTES, MAX_PROCESSES, type Parts, plausibleTime } from './parts.ts';
import { ownerOfPairs } from './owners.ts';
import { seriesParts } from './series.ts';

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
  const found = result.flatMap(({ metric, value, values = [] }) => {
    // A function or a sum drops the metric's name, and then only the size tells that it is bytes.
    const { __name__: name = '' } = metric;
    if (name !== '' && !MEMORY.test(name)) return [];
    const sizes = (value ? [value] : values)
      .map(([at, bytes]) => ({ atMs: plausibleTime(at * 1000) ?? 0, rssBytes: Number(bytes) }))
      .filter(({ atMs, rssBytes }) => atMs && rssBytes > 0 && Number.isFinite(rssBytes));
    if (!sizes.some(({ rssBytes }) => rssBytes >= LEAST_BYTES)) return [];
    return { ...ownerOfPairs(new Map(Object.entries(metric)), name), ...seriesParts(sizes) };
  });
  if (found.length > 0) return found;
  throw notAProfile(
    "an answer of Prometheus's that has no process's memory in bytes",
    'Query `process_resident_memory_bytes`.',
  );
}
