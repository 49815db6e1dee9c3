import * as z from 'zod';
import { SEVERITIES, VERDICTS } from '../../core/node/diagnosis.ts';

export const NumberOrNull = z.number().nullable();
export const TextOrNull = z.string().nullable();
export const StoredVerdict = z.enum(VERDICTS);
export const StoredSeverity = z.enum(SEVERITIES);
export const StoredProblem = z.object({ code: z.string(), cause: z.string(), next: z.string() });
