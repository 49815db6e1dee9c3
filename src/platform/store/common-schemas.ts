import { z } from 'zod';

export const NumberOrNull = z.number().nullable();
export const TextOrNull = z.string().nullable();
export const StoredVerdict = z.enum(['healthy', 'suspect', 'leak', 'unknown']);
export const StoredSeverity = z.enum(['none', 'low', 'high', 'critical']);
export const StoredProblem = z.object({ code: z.string(), cause: z.string(), next: z.string() });
