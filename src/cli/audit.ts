import { existsSync } from 'node:fs';
import { loadConfig } from '../config.ts';
import { badSetting } from '../config/read-settings.ts';
import { createLog } from '../log.ts';
import { Audit, type AuditEntry } from '../restart/audit.ts';
import { openStore } from '../store/open-store.ts';
import { type SettingFlags, environmentFor } from './settings.ts';
import { printable, toJson } from './terminal-text.ts';

export async function audit(flags: SettingFlags & { readonly json?: boolean }): Promise<number> {
  const config = loadConfig(environmentFor(flags));
  // An empty store made on the spot would pass for an empty trail.
  if (config.REDIS_URL === null && !existsSync(config.DATA_DIR)) {
    throw badSetting(
      `There is no store in ${config.DATA_DIR}.`,
      "Set DATA_DIR or REDIS_URL to the bot's.",
    );
  }
  const store = await openStore(config, createLog({ level: 'silent' }));
  try {
    const entries = await new Audit(store).read();
    process.stdout.write(flags.json ? toJson(entries) : entries.map(lineOf).join(''));
    return 0;
  } finally {
    await store.close();
  }
}

function lineOf({ at, cluster, node, event, by, text }: AuditEntry): string {
  const fields = [at, node ? `${cluster}/${node}` : cluster, event, by ?? '-', text];
  return `${printable(fields.join('  '))}\n`;
}
