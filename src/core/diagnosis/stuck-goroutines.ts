import type { Finding } from './finding.ts';
import { mostTelling, sitesOf } from './sites.ts';
import type { Subject } from './subject.ts';

/** One stuck request often parks a goroutine in each of several functions. */
const SITES_SHOWN = 3;

/**
 * Where the number of pods is not known, as in a part of a dump, a full node is allowed for. That
 * excuses nothing in code which pods do not multiply, such as the handlers of requests.
 */
export function stuckGoroutines({
  spec,
  goroutine,
  load,
  now,
  sharedWith,
}: Subject): Finding | null {
  const { apartFromPods } = spec.load;
  if (!goroutine || !apartFromPods || load !== null || sharedWith !== null) return null;
  const { except, limit } = apartFromPods;
  const stacks = goroutine.stacks.filter(({ stack }) => !stack.some((name) => except.test(name)));
  const large = sitesOf(spec.code, stacks).filter(({ amount }) => amount > limit);
  const found = mostTelling(spec.code, large);
  if (!found) return null;
  const { name: site, amount } = found;
  return {
    verdict: 'suspect',
    symptom: { kind: 'site-size', site, profile: 'goroutine', amount },
    culprit: { site, profile: 'goroutine' },
    evidence: [found, ...large.filter((each) => each !== found)]
      .slice(0, SITES_SHOWN)
      .map((each) => ({
        kind: 'stuck',
        site: each.name,
        amount: each.amount,
        total: now.goroutines ?? goroutine.total,
        limit,
      })),
  };
}
