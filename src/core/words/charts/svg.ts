import { truncate } from '../../node/units.ts';

export const COLOURS = {
  ink: '#1d2330',
  muted: '#5b6472',
  grid: '#e3e6eb',
  blue: '#1f5fbf',
  green: '#12775b',
  leak: '#b93a0e',
} as const;

export const MONO = 'DejaVu Sans Mono';
/** The width of a character of MONO, as a share of the font size. */
export const MONO_ADVANCE = 0.602;

export const WIDTH = 960;
export const MARGIN = 24;

export interface Picture {
  readonly svg: string;
  readonly altText: string;
}

type Attributes = Readonly<Record<string, string | number | undefined>>;

/** XML has no escape for control characters or half a surrogate pair, so those are replaced. */
function escapeXml(value: string): string {
  return value
    .replaceAll(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function element(name: string, attributes: Attributes, children = ''): string {
  const written = Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return ` ${key}="${typeof value === 'number' ? Number(value.toFixed(1)) : escapeXml(value)}"`;
  });
  return `<${name}${written.join('')}>${children}</${name}>`;
}

export function label(content: string, attributes: Attributes): string {
  return element('text', { fill: COLOURS.ink, ...attributes }, escapeXml(content));
}

/** A white sheet under a title and a subtitle, which take its first 76 units. */
export function sheet(title: string, subtitle: string, height: number, body: string[]): string {
  const parts = [
    element('rect', { width: WIDTH, height, fill: 'white' }),
    label(truncate(title, 66), { x: MARGIN, y: 38, 'font-size': 22, 'font-weight': 'bold' }),
    label(truncate(subtitle, 106), { x: MARGIN, y: 64, fill: COLOURS.muted }),
    ...body,
  ];
  const font = { 'font-family': 'DejaVu Sans', 'font-size': 16 };
  const xmlns = 'http://www.w3.org/2000/svg';
  return element('svg', { xmlns, width: WIDTH, height, ...font }, parts.join('\n'));
}
