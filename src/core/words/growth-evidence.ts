import type { GrowthEvidence, Note } from '../node/evidence.ts';
import type { SignalName } from '../node/symptom.ts';
import { DAY_MS, formatBytes, formatDuration, plural } from '../node/units.ts';
import { SIGNAL_LABELS, capitalised, levelText, siteName } from './phrases.ts';

type Of<Kind> = Extract<GrowthEvidence, { kind: Kind }>;

export function growthNote(evidence: GrowthEvidence, noun: string): Note {
  const code = evidence.kind === 'trend' ? `${evidence.signal}-trend` : evidence.kind;
  return { code, text: textOf(evidence, noun) };
}

function textOf(evidence: GrowthEvidence, noun: string): string {
  switch (evidence.kind) {
    case 'trend':
      return trendText(evidence);
    case 'repeated-trend': {
      const { signal, runs, perDay } = evidence;
      return `The last ${runs} ${noun} processes each gained about ${amountOf(signal, perDay)} a day. Restarts hide the growth, and do not end it.`;
    }
    case 'retained': {
      const { from, to, levelForMs } = evidence;
      return `RSS went from ${formatBytes(from)} to ${formatBytes(to)}, and has been about level for ${formatDuration(levelForMs)}.`;
    }
    case 'proved-elsewhere':
      return `Profiles of ${plural(evidence.nodes, 'other node')} show this leak, in ${siteName(evidence.site)}.`;
    case 'grows-with-age':
      return ageText(evidence, noun);
    case 'excess': {
      const { signal, amount, ageMs, syncs } = evidence;
      const age =
        formatDuration(ageMs) + (syncs === null ? '' : ` and ${plural(syncs, 'pod sync')}`);
      return amount > 0
        ? `After ${age}, this one has about ${amountOf(signal, amount)} more than its pods explain.`
        : `After ${age}, this one is too young to show it clearly.`;
    }
  }
}

/** The steady growth is the whole rise if it is within this share of it. */
const AGREEMENT = 0.1;

/** A reader who multiplies the pace by the time must get the rise, or be told why not. */
function trendText({ signal, from, to, spanMs, perDay, pods }: Of<'trend'>): string {
  const level = (value: number): string => levelText(signal, value);
  const before = pods?.from === pods?.to ? '' : `${pods?.from} then `;
  const rise =
    `${capitalised(SIGNAL_LABELS[signal])} rose steadily from ${level(from)} to ${level(to)} ` +
    `in ${spanText(spanMs)}${pods ? `, with ${before}${plural(pods.to, 'pod')}` : ''}`;
  const steady = (perDay * spanMs) / DAY_MS;
  if (Math.abs(to - from - steady) <= AGREEMENT * steady) return `${rise}: ${level(perDay)} a day.`;
  return `${rise}. Without pods, steps and swings, that is ${level(steady)}: ${level(perDay)} a day.`;
}

/** "3 days" for 3.4 would be off by more than the pace is. */
function spanText(spanMs: number): string {
  const [unit, unitMs] = spanMs < 2 * DAY_MS ? ['hours', DAY_MS / 24] : ['days', DAY_MS];
  const count = spanMs / unitMs;
  return count >= 1.5 && count < 10
    ? `${Number(count.toFixed(1))} ${unit}`
    : formatDuration(spanMs);
}

function ageText(evidence: Of<'grows-with-age'>, noun: string): string {
  const { signal, version, nodes, perDay, freeVersions, isOnePool } = evidence;
  const where = (version === null ? '' : ` on ${version}`) + (isOnePool ? ' in some pools' : '');
  const others = freeVersions.length > 0 ? `; those on ${freeVersions.join(' or ')} do not` : '';
  return (
    `${capitalised(noun)}s${where} gain about ${amountOf(signal, perDay)} a day${others}. ` +
    `That is judged from the sizes and ages of ${plural(nodes, 'node')}.`
  );
}

function amountOf(signal: SignalName, amount: number): string {
  if (signal === 'goroutines') return plural(amount, 'goroutine');
  if (signal === 'fds') return plural(amount, 'file descriptor');
  return `${formatBytes(amount)} of ${SIGNAL_LABELS[signal]}`;
}
