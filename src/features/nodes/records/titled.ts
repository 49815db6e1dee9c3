import { z } from 'zod';
import { type Leak, UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import type { Symptom } from '../../../core/node/symptom.ts';
import { plainTitleOf } from '../../../core/words/summary.ts';
import { StoredLeak, StoredSymptom } from './report.ts';

// For the kinds of record that still keep a title in place of a symptom, or beside it.

export const TitledLeak = StoredLeak.extend({ title: z.string(), symptom: z.unknown().optional() });

export function readLeak({ title, symptom, ...leak }: z.infer<typeof TitledLeak>): Leak {
  const { id, url, unproven } = leak;
  const fallback: Symptom =
    id === UNCLASSIFIED || unproven
      ? { kind: 'quoted', text: title, title }
      : { kind: 'known-bug', bug: { id, title, url }, isLikely: false };
  return { ...leak, symptom: StoredSymptom.safeParse(symptom).data ?? fallback };
}

export function writeLeak(leak: Leak): z.infer<typeof TitledLeak> {
  return { ...leak, title: plainTitleOf(leak.symptom) };
}

export function readTitled<T extends { title: string }>({
  title,
  ...rest
}: T): Omit<T, 'title'> & { symptom: Symptom } {
  return { ...rest, symptom: { kind: 'quoted', text: title, title } };
}

export function writeTitled<T extends { symptom: Symptom }>({
  symptom,
  ...rest
}: T): Omit<T, 'symptom'> & { title: string } {
  return { ...rest, title: plainTitleOf(symptom) };
}
