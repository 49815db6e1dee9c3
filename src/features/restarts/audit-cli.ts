import type { AuditEntry } from '../../platform/store/audit-entry.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import type { AuditLog } from '../../platform/store/table.ts';

export async function audit(
  trail: AuditLog,
  { json }: { readonly json?: boolean },
): Promise<number> {
  const entries = await trail.read();
  process.stdout.write(json ? toJson(entries) : entries.map(lineOf).join(''));
  return 0;
}

function lineOf({ at, cluster, node, event, by, text }: AuditEntry): string {
  const fields = [at, node ? `${cluster}/${node}` : cluster, event, by ?? '-', text];
  return `${printable(fields.join('  '))}\n`;
}
