import type { Profile, Sample } from '../node/profile.ts';

/**
 * A profile on its way out of the worker. `structuredClone` copies a string each time that it meets
 * it, so frames travel as positions in one list of names.
 */
export interface InternedProfile extends Omit<Profile, 'samples'> {
  readonly names: readonly string[];
  readonly samples: readonly (Omit<Sample, 'stack'> & { readonly stack: readonly number[] })[];
}

export function intern(profile: Profile): InternedProfile {
  const positionByName = new Map<string, number>();
  const positionOf = (name: string): number => {
    const position = positionByName.get(name) ?? positionByName.size;
    positionByName.set(name, position);
    return position;
  };
  const samples = profile.samples.map((each) => ({ ...each, stack: each.stack.map(positionOf) }));
  return { ...profile, samples, names: [...positionByName.keys()] };
}

export function spellOut({ names, samples, ...rest }: InternedProfile): Profile {
  const nameAt = (position: number): string => names[position] ?? '';
  return { ...rest, samples: samples.map((each) => ({ ...each, stack: each.stack.map(nameAt) })) };
}
