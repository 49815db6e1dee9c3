import { fileURLToPath } from 'node:url';
import { readSnapshots } from '../../test/support/snapshots.ts';
import { KUBELET_SPEC } from '../../src/core/diagnosis/components/kubelet.ts';
import { READ, signalsOf } from '../../src/core/diagnosis/signals.ts';
import { median } from '../../src/core/diagnosis/statistics.ts';
import type { SignalName } from '../../src/core/node/symptom.ts';

/** Consecutive real readings, each as a multiple of its series' own straight line. */
type Ratios = readonly Readonly<Record<SignalName, number>>[];

/** Leaked memory is the noisier: it is all heap, which swings with each collection. */
export interface Noise {
  readonly healthy: Ratios;
  readonly leaked: Ratios;
}

export async function recordedNoise(): Promise<Noise> {
  return {
    healthy: await ratiosOf(['healthy-busy', 'healthy-filling']),
    leaked: await ratiosOf(['context-leak']),
  };
}

async function ratiosOf(series: readonly string[]): Promise<Ratios> {
  const noise: Record<SignalName, number>[] = [];
  for (const name of series) {
    const folder = fileURLToPath(new URL(`../../recordings/${name}`, import.meta.url));
    // The first reading is of a kubelet that is still warming up.
    const readings = (await readSnapshots(folder)).flatMap(({ reading }) => reading ?? []).slice(1);
    const ratios = readings.map(() => ({ heap: 1, goroutines: 1, fds: 1, rss: 1 }));
    for (const signal of signalsOf(KUBELET_SPEC)) {
      const points = readings.map((reading) => ({
        atMs: reading.atMs,
        value: READ[signal.name](reading) ?? 0,
      }));
      const slope = median(
        points.flatMap((a, at) =>
          points.slice(0, at).map((b) => (a.value - b.value) / (a.atMs - b.atMs)),
        ),
      );
      const offset = median(points.map(({ atMs, value }) => value - slope * atMs));
      for (const [at, { atMs, value }] of points.entries()) {
        const ratio = ratios[at];
        if (ratio) ratio[signal.name] = value / (offset + slope * atMs);
      }
    }
    noise.push(...ratios);
  }
  return noise;
}
