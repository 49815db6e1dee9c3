import type { Problem } from '../../../core/node/problem.ts';
import { kubeletOf, type NodeReport } from '../../../core/node/report.ts';
import { formatBytes, formatCount, MINUTE_MS, truncate } from '../../../core/node/units.ts';
import { flameGraph } from '../../../core/words/charts/flame-graph.ts';
import { nodeMemoryChart } from '../../../core/words/charts/node-memory.ts';
import { toPng } from '../../../core/words/charts/png.ts';
import type { Picture } from '../../../core/words/charts/svg.ts';
import { trend, type TrendPoint } from '../../../core/words/charts/trend.ts';
import { capitalised } from '../../../core/words/phrases.ts';
import type { Upload } from '../../../platform/slack/views/blocks.ts';
import type { ReportInput } from '../assess.ts';
import { reportMarkdown } from './report-markdown.ts';

/** All that the worker hands back of the files that someone sent. */
export interface DrawnVerdict {
  readonly report: NodeReport;
  readonly files: readonly Upload[];
  /** Why some of the files could not be used. */
  readonly unread: readonly Problem[];
}

/** The pictures that there is data for, then `report.md`. Drawing blocks: a server uses a worker. */
export function drawReport(input: ReportInput): Upload[] {
  const text = new TextEncoder().encode(reportMarkdown(input));
  return [
    ...image('flame-graph.png', 'Flame graph', flameGraphOf(input)),
    ...image('trend.png', 'Memory over time', trendOf(input)),
    ...image('node-memory.png', "The node's memory over time", accountsOf(input)),
    { name: 'report.md', title: 'Report', altText: null, bytes: text },
  ];
}

function image(name: string, title: string, picture: Picture | null): Upload[] {
  return picture ? [{ name, title, altText: picture.altText, bytes: toPng(picture.svg) }] : [];
}

function titled(report: NodeReport, subject: string): string {
  const { node, component } = kubeletOf(report);
  const title = `${truncate(component.name ?? capitalised(component.noun), 30)} ${subject}`;
  return node ? `${title} on ${truncate(node, 44)}` : title;
}

function flameGraphOf({ report, stacks: found }: ReportInput): Picture | null {
  if (!found) return null;
  return found.profile === 'heap'
    ? flameGraph({ ...found, title: titled(report, 'heap'), format: formatBytes })
    : flameGraph({ ...found, title: titled(report, 'goroutines'), format: formatCount });
}

function accountsOf({ report: { node }, accounts = [] }: ReportInput): Picture | null {
  const title = `Where the memory goes${node ? ` on ${truncate(node, 40)}` : ''}`;
  return nodeMemoryChart(title, accounts);
}

function trendOf({ report, readings }: ReportInput): Picture | null {
  const { observedAt, rssBytes, forecast } = kubeletOf(report);
  const points: TrendPoint[] = readings.toSorted((a, b) => a.atMs - b.atMs);
  const atMs = Date.parse(observedAt ?? '');
  if (rssBytes !== null && atMs > (points.at(-1)?.atMs ?? Infinity)) {
    points.push({ atMs, rssBytes, processStartMs: null, liveHeapBytes: null });
  }
  // Two checks in a row are one moment, and would draw a line of noise.
  if ((points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0) < MINUTE_MS) return null;
  return trend({ title: titled(report, 'memory'), points, forecast });
}
