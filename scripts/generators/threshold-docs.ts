import {
  POD_SPEC,
  RUNTIME_SPEC,
  UNACCOUNTED_SPEC,
} from '../../src/core/diagnosis/components/others.ts';
import { KUBELET_SPEC } from '../../src/core/diagnosis/components/kubelet.ts';
import { proofAt } from '../../src/core/diagnosis/model/fit.ts';
import { signalsOf } from '../../src/core/diagnosis/signals.ts';
import { SEVERITY } from '../../src/core/diagnosis/thresholds.ts';
import { DAY_MS, formatBytes, formatDuration } from '../../src/core/node/units.ts';
import { SIGNAL_LABELS, capitalised, levelText } from '../../src/core/words/phrases.ts';

const percent = (share: number) => `${Math.round(share * 100)}%`;
const duration = (ms: number) => (ms === DAY_MS ? '1 day' : formatDuration(ms));

export function table(header: string[], rows: string[][]) {
  const lines = [header, header.map(() => '---'), ...rows];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function signalsTable() {
  const specs = [KUBELET_SPEC, RUNTIME_SPEC, POD_SPEC, UNACCOUNTED_SPEC];
  const rows = specs.flatMap((spec) =>
    signalsOf(spec).map(({ name, perPod, least, harmless }) => [
      `${capitalised(spec.noun)}: ${SIGNAL_LABELS[name]}`,
      ...[least, proofAt(spec.odds) * harmless, perPod].map((amount) =>
        levelText(name, amount).replace('.0 ', ' '),
      ),
    ]),
  );
  return table(
    ['Signal', 'Least rise that counts', 'A `leak` from about', 'Most that a pod costs'],
    rows,
  );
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
    ['`leak`', '`high`', duration(high.evictionWithinMs), percent(high.shareOfNode)],
    ['`suspect`', '`high`', 'never', percent(high.suspectShareOfNode)],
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
  withTables(page, { signals: signalsTable, severity: severityTable });

/** The page as it is, with each table between its markers written anew from the source. */
export function withTables(page: string, tables: Record<string, () => string>): string {
  return Object.entries(tables).reduce((text, [name, make]) => {
    const markers = new RegExp(`(<!-- generated ${name}\\b.*?-->).*?(<!-- end generated -->)`, 's');
    if (!markers.test(text)) throw new Error(`A page has lost its ${name} markers`);
    return text.replace(markers, (_, start, end) => [start, make(), end].join('\n\n'));
  }, page);
}
