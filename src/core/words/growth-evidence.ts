import type { GrowthEvidence } from '../node/evidence.ts';
import type { SignalName } from '../node/symptom.ts';
import { DAY_MS, formatBytes, formatDuration, plural } from '../node/units.ts';
import { SIGNAL_LABELS, capitalised, levelText, siteName } from './phrases.ts';
import type { Topic, Wording } from './wording.ts';

type Of<Kind> = Extract<GrowthEvidence, { kind: Kind }>;

export const GROWTH_EVIDENCE: Wording<GrowthEvidence> = {
  trend: trendText,
  'grows-with-age': ageText,
  'repeated-trend': ({ signal, runs, perDay }, { component }) =>
    `The last ${runs} ${component.noun} processes each gained about ${amountOf(signal, perDay)} a day. Restarts hide the growth, and do not end it.`,
  retained: ({ from, to, levelForMs }) =>
    `RSS went from ${formatBytes(from)} to ${formatBytes(to)}, and has been about level for ${formatDuration(levelForMs)}.`,
  'proved-elsewhere': ({ nodes, site }) =>
    `Profiles of ${plural(nodes, 'other node')} show this leak, in ${siteName(site)}.`,
  excess: ({ signal, amount, ageMs, syncs }) => {
    const age = formatDuration(ageMs) + (syncs === null ? '' : ` and ${plural(syncs, 'pod sync')}`);
    return amount > 0
      ? `After ${age}, this one has about ${amountOf(signal, amount)} more than its pods explain.`
      : `After ${age}, this one is too young to show it clearly.`;
  },
};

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

function ageText(evidence: Of<'grows-with-age'>, { component }: Topic): string {
  const { signal, version, nodes, perDay, freeVersions, isOnePool } = evidence;
  const where = (version === null ? '' : ` on ${version}`) + (isOnePool ? ' in some pools' : '');
  const others = freeVersions.length > 0 ? `; those on ${freeVersions.join(' or ')} do not` : '';
  return (
    `${capitalised(component.noun)}s${where} gain about ${amountOf(signal, perDay)} a day${others}. ` +
    `That is judged from the sizes and ages of ${plural(nodes, 'node')}.`
  );
}

function amountOf(signal: SignalName, amount: number): string {
  if (signal === 'goroutines') return plural(amount, 'goroutine');
  if (signal === 'fds') return plural(amount, 'file descriptor');
  return `${formatBytes(amount)} of ${SIGNAL_LABELS[signal]}`;
}
