import type { Diagnosis } from '../node/diagnosis.ts';

/** Whom a note is about. A `Diagnosis` will do. */
export type Topic = Pick<Diagnosis, 'component' | 'node' | 'version'>;

/** The sentence for each kind of a fact. */
export type Wording<Fact extends { readonly kind: string }> = {
  readonly [Kind in Fact['kind']]: (fact: Fact & { kind: Kind }, about: Topic) => string;
};

export function worded<Fact extends { readonly kind: string }>(
  wording: Wording<Fact>,
  fact: Fact,
  about: Topic,
): string {
  return wording[fact.kind as Fact['kind']](fact, about);
}
