import { memoize } from 'es-toolkit/function';
import type { Location, Profile as Message, Sample } from 'pprof-format';

type Integer = number | bigint;

/** Gives each sample of a checked profile the hash of its exact call sites and labels. */
export function identifierFor(
  message: Message,
  string: (index: Integer) => string,
  namesAt: (location: Integer) => readonly string[],
): (sample: Sample) => number {
  // One long name can be referred to by every record.
  const hash = memoize(hashOf);
  const mappingById = new Map(message.mapping.map((mapping) => [mapping.id, mapping]));
  const siteHash = ({ id, mappingId, address, line: lines }: Location): number => {
    const mapping = mappingById.get(mappingId);
    const binary = string(mapping?.buildId ?? 0) || string(mapping?.filename ?? 0);
    // The same binary loads at another address in each process.
    const offset = BigInt(address) - BigInt(mapping?.memoryStart ?? 0);
    const names = namesAt(id).map(hash);
    return hashOf([hash(binary), offset, names, lines.map(({ line }) => line)].join());
  };
  const hashBySite = new Map(message.location.map((site) => [site.id, siteHash(site)]));
  return ({ label: labels, locationId: sites }) => {
    const texts = labels.map(
      ({ key, str, num }) => `${hash(string(key))}=${hash(string(str))}:${num}`,
    );
    let identity = hashOf(texts.sort().join());
    for (const id of sites) identity = mix(identity, hashBySite.get(id) ?? 0);
    return identity;
  };
}

/** A polynomial hash of 45 bits, at which the arithmetic stays exact in a double. */
function mix(hash: number, value: number): number {
  return (hash * 251 + value + 1) % 35_184_372_088_777;
}

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  // Squaring keeps the hashes of neighbouring lines from cancelling out when they are mixed again.
  return Number(BigInt(hash) ** 2n % 35_184_372_088_777n);
}
