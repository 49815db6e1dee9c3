import { flameGraph } from '../charts/flame-graph.ts';
import { toPng } from '../charts/png.ts';
import type { Picture } from '../charts/svg.ts';
import { trend, type TrendPoint } from '../charts/trend.ts';
import type { Reading } from '../cluster/reading.ts';
import { BUILT_IN_CATALOGUE, type Catalogue } from '../diagnosis/catalogue.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import type { Profile } from '../profile/profile.ts';
import { formatBytes, formatCount, truncate } from '../units.ts';
import { flameSamples } from './flame-samples.ts';
import { reportText } from './report-text.ts';

export interface ReportInput {
  readonly diagnosis: Diagnosis;
  readonly heap: Profile | null;
  readonly goroutines: Profile | null;
  /** Best with the diagnosis's own reading as the last, which shows a restart since the one before. */
  readonly history: readonly Reading[];
  /** The one that the diagnosis was made with; the built-in one by default. */
  readonly catalogue?: Catalogue;
}

export interface Report {
  readonly files: readonly ReportFile[];
}

export interface ReportFile {
  readonly name: string;
  readonly title: string;
  /** Null unless it is an image. */
  readonly altText: string | null;
  readonly bytes: Uint8Array;
}

/** The pictures that there is data for, then `report.md`. Drawing blocks: a server uses a worker. */
export function buildReport(input: ReportInput): Report {
  const { diagnosis, heap, goroutines } = input;
  const text = new TextEncoder().encode(reportText(diagnosis, heap, goroutines));
  return {
    files: [
      ...image('flame-graph.png', 'Flame graph', flameGraphOf(input)),
      ...image('trend.png', 'Memory over time', trendOf(input)),
      { name: 'report.md', title: 'Report', altText: null, bytes: text },
    ],
  };
}

function image(name: string, title: string, picture: Picture | null): ReportFile[] {
  return picture ? [{ name, title, altText: picture.altText, bytes: toPng(picture.svg) }] : [];
}

function titled({ node }: Diagnosis, subject: string): string {
  return node ? `Kubelet ${subject} on ${truncate(node, 44)}` : `Kubelet ${subject}`;
}

function flameGraphOf(input: ReportInput): Picture | null {
  const { diagnosis, heap, goroutines, catalogue = BUILT_IN_CATALOGUE } = input;
  const found = flameSamples({ heap, goroutines }, diagnosis.leak, catalogue);
  if (!found) return null;
  return found.profile === 'heap'
    ? flameGraph({ ...found, title: titled(diagnosis, 'heap'), format: formatBytes })
    : flameGraph({ ...found, title: titled(diagnosis, 'goroutines'), format: formatCount });
}

function trendOf({ diagnosis, history }: ReportInput): Picture | null {
  const { observedAt, rssBytes, forecast } = diagnosis;
  const points: TrendPoint[] = history.toSorted((a, b) => a.atMs - b.atMs);
  const atMs = Date.parse(observedAt ?? '');
  if (rssBytes !== null && atMs > (points.at(-1)?.atMs ?? Infinity)) {
    points.push({ atMs, rssBytes, processStartMs: null, liveHeapBytes: null });
  }
  return trend({ title: titled(diagnosis, 'memory'), points, forecast });
}
