import { formatPercent, truncate } from '../../node/units.ts';
import {
  COLOURS,
  element,
  label,
  MARGIN,
  MONO,
  MONO_ADVANCE,
  type Picture,
  sheet,
  WIDTH,
} from './svg.ts';

export interface FlameGraphInput {
  readonly title: string;
  /** Stacks are innermost first. */
  readonly samples: readonly { stack: readonly string[]; value: number; isLeaked: boolean }[];
  /** The function to blame. */
  readonly site: string | null;
  readonly format: (value: number) => string;
}

interface Frame {
  readonly name: string;
  readonly callees: Map<string, Frame>;
  value: number;
  leaked: number;
}

interface Box {
  readonly frame: Frame;
  readonly depth: number;
  readonly x: number;
  readonly width: number;
}

const TOP = 116;
const ROW = 25;
const FONT_SIZE = 13;
const MAX_DEPTH = 22;
const OUTER_CALLERS = 3;
const NEAR_CALLERS = 8;
const MIN_WIDTH = 3;
const MIN_LABEL_WIDTH = 56;
const CALM_FILLS = ['#dbe4f0', '#cfdbeb', '#e5ebf4'];

/** Callers above callees, with the leak first, dark and in bold. Null if there is nothing to draw. */
export function flameGraph({ title, samples, site, format }: FlameGraphInput): Picture | null {
  const root = treeOf(samples, site);
  if (root.value === 0) return null;
  const boxes = trimSlivers(
    layOut({ frame: root, depth: 0, x: MARGIN, width: WIDTH - 2 * MARGIN }),
  );
  const rows = Math.max(...boxes.map(({ depth }) => depth)) + 1;
  const share = formatPercent(root.leaked / root.value);
  const blame = site ? `, caused by ${truncate(shortName(site), 200)}` : '';
  const finding =
    root.leaked > 0
      ? `${format(root.leaked)} of ${format(root.value)} (${share}) is the leak${blame}`
      : `${format(root.value)} in all`;
  const body = [
    ...legend(
      root.leaked > 0,
      boxes.some(({ frame }) => frame.name === site),
    ),
    ...boxes.map((box) => draw(box, box.frame.name === site, format)),
  ];
  return {
    svg: sheet(title, finding, TOP + rows * ROW + MARGIN, body),
    altText: `Flame graph. ${title}: ${finding}.`,
  };
}

/** Outermost first. A deep stack loses its middle, if its end would take the cause with it. */
function pathOf(stack: readonly string[], site: string | null): string[] {
  const names = stack.toReversed();
  const skipped = names.indexOf(site ?? '') - OUTER_CALLERS - NEAR_CALLERS;
  if (skipped > 1) names.splice(OUTER_CALLERS, skipped, `… ${skipped} more calls`);
  return names.slice(0, MAX_DEPTH);
}

function treeOf(samples: FlameGraphInput['samples'], site: string | null): Frame {
  const frameNamed = (name: string): Frame => ({ name, callees: new Map(), value: 0, leaked: 0 });
  const root = frameNamed('all');
  for (const { stack, value, isLeaked } of samples.filter((sample) => sample.value > 0)) {
    const path = [root];
    for (const name of pathOf(stack, site)) {
      const { callees } = path.at(-1) ?? root;
      const frame = callees.get(name) ?? frameNamed(name);
      callees.set(name, frame);
      path.push(frame);
    }
    for (const frame of path) {
      frame.value += value;
      if (isLeaked) frame.leaked += value;
    }
  }
  return root;
}

function layOut(box: Box): Box[] {
  const boxes = [box];
  let { x } = box;
  const callees = [...box.frame.callees.values()].toSorted(
    (a, b) => b.leaked / b.value - a.leaked / a.value || b.value - a.value,
  );
  for (const frame of callees) {
    const width = (box.width * frame.value) / box.frame.value;
    if (width >= MIN_WIDTH) boxes.push(...layOut({ frame, depth: box.depth + 1, x, width }));
    x += width;
  }
  return boxes;
}

/** Ends the picture just below the last frame that is wide enough to read, or part of the leak. */
function trimSlivers(boxes: readonly Box[]): Box[] {
  const telling = boxes.filter(({ width, frame }) => width >= MIN_LABEL_WIDTH || frame.leaked > 0);
  const lastDepth = Math.max(...telling.map(({ depth }) => depth)) + 1;
  return boxes.filter(({ depth }) => depth <= lastDepth);
}

function draw(
  { frame, depth, x, width }: Box,
  isSite: boolean,
  format: FlameGraphInput['format'],
): string {
  const isLeak = depth > 0 && frame.leaked > frame.value / 2;
  const y = TOP + depth * ROW;
  const calm = CALM_FILLS[frame.name.length % CALM_FILLS.length];
  const fill = isSite ? COLOURS.ink : isLeak ? COLOURS.leak : calm;
  const rectangle = element('rect', { x, y, width: width - 1, height: ROW - 1, rx: 2, fill });
  const room = Math.floor((width - 8) / (FONT_SIZE * MONO_ADVANCE));
  if (width < MIN_LABEL_WIDTH) return rectangle;
  const emphasis = isLeak || isSite ? { fill: 'white', 'font-weight': 'bold' } : {};
  const font = { 'font-family': MONO, 'font-size': FONT_SIZE, ...emphasis };
  const caption = captionOf(frame.name, format(frame.value), isSite ? '▶ ' : '', room);
  return rectangle + label(caption, { x: x + 4, y: y + 17, ...font });
}

/** The most telling form that fits: the package goes first, then the size, then the receiver. */
function captionOf(symbol: string, size: string, marker: string, room: number): string {
  const name = shortName(symbol);
  const method = name.replace(/^[^.]+\./, '');
  const bare = name.replace(/^.*\)\./, '');
  const forms = [`${name} · ${size}`, `${method} · ${size}`, `${bare} · ${size}`, name, method];
  const fitting = forms.find((form) => marker.length + form.length <= room);
  return truncate(marker + (fitting ?? (bare === name ? method : bare)), room);
}

/** Without import path, major version and type arguments: `kubelet.(*podWorkers).startPodSync`. */
function shortName(symbol: string): string {
  const name = symbol.replace(/\[.*\]/, '').replace(/\/v\d+\./, '.');
  return name.slice(name.lastIndexOf('/') + 1);
}

function legend(hasLeak: boolean, hasSite: boolean): string[] {
  const key = (x: number, width: number, fill: string, words: string): string =>
    element('rect', { x, y: 80, width, height: 22, rx: 2, fill }) +
    label(words, {
      x: x + width / 2,
      y: 96,
      fill: 'white',
      'font-size': FONT_SIZE,
      'font-weight': 'bold',
      'text-anchor': 'middle',
    });
  const hint = {
    x: WIDTH - MARGIN,
    y: 96,
    fill: COLOURS.muted,
    'font-size': 14,
    'text-anchor': 'end',
  };
  return [
    hasLeak ? key(MARGIN, 130, COLOURS.leak, 'holds the leak') : '',
    hasLeak && hasSite ? key(MARGIN + 138, 120, COLOURS.ink, '▶ the cause') : '',
    label('Each function is below its caller; wider is more', hint),
  ];
}
