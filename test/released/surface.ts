// What scripts, dashboards and Helm values can depend on, read from outside a build.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readApiSurface } from './surface-of-api.ts';
import { readBotSurface } from './surface-of-bot.ts';
import { readCliSurface } from './surface-of-cli.ts';
import { readFileSurface } from './surface-of-files.ts';

export type Surface = Awaited<ReturnType<typeof readSurface>>;

export async function readSurface(build: string) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-surface-'));
  try {
    const cli = await readCliSurface(build, folder);
    const bot = await readBotSurface(build, folder);
    const api = await readApiSurface(build, folder);
    return {
      ...readFileSurface(build),
      ...cli,
      ...bot,
      json: { ...cli.json, ...bot.json, ...api.json },
      csv: { ...cli.csv, ...bot.csv, ...api.csv },
      metrics: { ...bot.metrics, ...api.metrics },
      routes: { ...bot.routes, ...api.routes },
      actionIds: [...new Set([...bot.actionIds, ...api.actionIds])],
      eventReasons: api.eventReasons,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
