import {
  POD_SPEC,
  RUNTIME_SPEC,
  UNACCOUNTED_SPEC,
} from '../../src/core/diagnosis/components/others.ts';
import { KUBELET_SPEC } from '../../src/core/diagnosis/components/kubelet.ts';
import { signalsOf } from '../../src/core/diagnosis/signals.ts';
import { SEVERITY, TREND } from '../../src/core/diagnosis/thresholds.ts';
import { DAY_MS, formatBytes, formatDuration } from '../../src/core/node/units.ts';
import { SIGNAL_LABELS, capitalised, levelText } from '../../src/core/words/phrases.ts';

const percent = (share: number) => `${Math.round(share * 100)}%`;
const duration = (ms: number) => (ms === DAY_MS ? '1 day' : formatDuration(ms));

function table(header: string[], rows: string[][]) {
  const lines = [header, header.map(() => '---'), ...rows];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function signalsTable() {
  const rows = signalsOf(KUBELET_SPEC).map(({ name, perPod, shortBar, longBar, base }) => {
    const level = (amount: number) => levelText(name, amount).replace('.0 ', ' ');
    const bar = ({ amount, share }) => `${level(amount)} or ${percent(share)}`;
    return [
      capitalised(SIGNAL_LABELS[name]),
      level(perPod),
      bar(shortBar),
      bar(longBar),
      level(base),
    ];
  });
  const [short, long] = [TREND.shortSpanMs, TREND.longSpanMs].map(duration);
  const header = ['Allowance for a pod', `Bar, up to ${short}`, `Bar, from ${long}`];
  return table(['Signal', ...header, 'Ceiling with no pods'], rows);
}

function othersTable() {
  const rows = [RUNTIME_SPEC, POD_SPEC, UNACCOUNTED_SPEC].map(({ noun, signals: { rss } }) => [
    capitalised(noun),
    formatBytes(rss.perPod).replace('.0 ', ' '),
    ...[rss.shortBar, rss.longBar].map(
      ({ amount, share }) => `${formatBytes(amount)} or ${percent(share)}`,
    ),
  ]);
  return table(['Component', 'Allowance for a pod', 'Bar over hours', 'Bar over days'], rows);
}

function severityTable() {
  const { critical, high, assumedCapacityBytes } = SEVERITY;
  const rows = [
    [
      'either',
      '`critical`',
      duration(critical.evictionWithinMs),
      `${percent(critical.shareOfNode)}, or ${percent(critical.shareUnderPressure)} under memory pressure`,
    ],
    [
      '`leak`',
      '`high`',
      `${duration(high.evictionWithinMs)}, or ${duration(high.marginalEvictionWithinMs)} if only a trend of under ${TREND.firmStrength} bars shows the leak`,
      percent(high.shareOfNode),
    ],
    [
      '`suspect`',
      '`high`',
      duration(high.marginalEvictionWithinMs),
      percent(high.suspectShareOfNode),
    ],
  ];
  const header = [
    'Verdict',
    'Severity',
    'Evictions expected within',
    "Or the kubelet's share of the node",
  ];
  const rest = `Any other leak or suspect is \`low\`. A node of unknown size is taken to have ${formatBytes(assumedCapacityBytes)}.`;
  return `${table(header, rows)}\n\n${rest}`;
}

export const verdictsPage = (page: string) =>
  withTables(page, { signals: signalsTable, others: othersTable, severity: severityTable });

/** The page as it is, with each table between its markers written anew from the source. */
function withTables(page: string, tables: Record<string, () => string>): string {
  return Object.entries(tables).reduce((text, [name, make]) => {
    const markers = new RegExp(`(<!-- generated ${name}\\b.*?-->).*?(<!-- end generated -->)`, 's');
    if (!markers.test(text)) throw new Error(`A page has lost its ${name} markers`);
    return text.replace(markers, (_, start, end) => [start, make(), end].join('\n\n'));
  }, page);
}
