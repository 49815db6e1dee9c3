import { z } from 'zod';
import { formatCount } from '../../../core/node/units.ts';
import { notAProfile, tooLarge } from '../../../core/profile/refusals.ts';
import { ownerOf } from './labels.ts';
import { LEAST_BYTES, MAX_PROCESSES, type Parts, plausibleTime, seriesParts } from './parts.ts';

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
  if (result.length > MAX_PROCESSES) throw tooLarge(`${formatCount(MAX_PROCESSES)} series`);
  const parts = result.flatMap(({ metric, value, values = [] }) => {
    const points = (value ? [value] : values)
      .map(([seconds, bytes]) => ({
        atMs: plausibleTime(seconds * 1000) ?? 0,
        rssBytes: Number(bytes),
      }))
      .filter(({ atMs, rssBytes }) => atMs > 0 && rssBytes > 0 && Number.isFinite(rssBytes));
    // A function or a sum drops the metric's name, and then only the size tells that it is bytes.
    const isMemory =
      (metric.__name__ === undefined || MEMORY.test(metric.__name__)) &&
      points.some(({ rssBytes }) => rssBytes >= LEAST_BYTES);
    return isMemory
      ? [{ ...ownerOf(new Map(Object.entries(metric)), metric.__name__), ...seriesParts(points) }]
      : [];
  });
  if (parts.length > 0) return parts;
  throw notAProfile(
    "an answer of Prometheus's that has no process's memory in bytes",
    'Query `process_resident_memory_bytes`.',
  );
}
