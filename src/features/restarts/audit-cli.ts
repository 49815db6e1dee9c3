import { existsSync } from 'node:fs';
import { badSetting } from '../../core/node/problem.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import type { Config } from '../../platform/config/types.ts';
import type { AuditEntry } from '../../platform/store/audit-entry.ts';
import { AuditLog } from '../../platform/store/audit-log.ts';
import { openStore } from '../../platform/store/open-store.ts';
import { createLog, SILENT_LOG } from '../../platform/system/log.ts';

export async function audit(log: AuditLog, { json }: { readonly json?: boolean }): Promise<number> {
  const entries = await log.read();
  process.stdout.write(json ? toJson(entries) : entries.map(lineOf).join(''));
  return 0;
}

function lineOf({ at, cluster, node, event, by, text }: AuditEntry): string {
  const fields = [at, node ? `${cluster}/${node}` : cluster, event, by ?? '-', text];
  return `${printable(fields.join('  '))}\n`;
}

export async function withAuditLog<T>(
  config: Config,
  work: (log: AuditLog) => Promise<T>,
): Promise<T> {
  // An empty store made on the spot would pass for an empty trail.
  if (config.REDIS_URL === null && !existsSync(config.DATA_DIR)) {
    throw badSetting(
      `There is no store in ${config.DATA_DIR}.`,
      "Set DATA_DIR or REDIS_URL to the bot's.",
    );
  }
  const store = await openStore(config, SILENT_LOG);
  try {
    const damageLog = createLog({ level: 'error', destination: process.stderr });
    return await work(new AuditLog(store, damageLog));
  } finally {
    await store.close();
  }
}
