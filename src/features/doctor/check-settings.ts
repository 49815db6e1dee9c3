import { closest, distance } from 'fastest-levenshtein';
import { plural } from '../../core/node/units.ts';
import type { Env } from '../../platform/config/read-settings.ts';
import { BOT_SETTINGS, CLUSTER_SETTINGS } from '../../platform/config/settings.ts';
import type { Config } from '../../platform/config/types.ts';
import { loadCatalogue } from '../../platform/files/known-leaks-file.ts';
import { checked, type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { parseSchedule } from '../digests/index.ts';

const NAMES = Object.keys({ ...BOT_SETTINGS, ...CLUSTER_SETTINGS });

/** What loading the settings one by one cannot notice. `clusterNames` is null if one is not known. */
export async function checkSettings(
  config: Config,
  env: Env,
  clusterNames: readonly string[] | null,
): Promise<CheckResult[]> {
  const schedules = config.digests.map(({ schedule, timezone }) =>
    checked(() => {
      const parsed = parseSchedule(schedule, timezone);
      return ok(`A digest is due ${parsed.phrase}, ${parsed.timezone}.`);
    }),
  );
  return [
    ok('Every value is well-formed.'),
    ...misspellings(env),
    ...(await checked(() => checkCatalogue(config))),
    ...(await Promise.all(schedules)).flat(),
    ...(clusterNames ? unknownClusters(config, clusterNames) : []),
    ...silence(config),
  ];
}

async function checkCatalogue({ KNOWN_LEAKS_FILE }: Config): Promise<CheckResult[]> {
  if (KNOWN_LEAKS_FILE === null) return [];
  const { length } = await loadCatalogue(KNOWN_LEAKS_FILE);
  return [ok(`With KNOWN_LEAKS_FILE, the catalogue has ${plural(length, 'leak')}.`)];
}

function misspellings(env: Env): CheckResult[] {
  return Object.keys(env).flatMap((name) => {
    const meant = closest(name.toUpperCase(), NAMES);
    // Short names such as HOST lie close to many variables of other programs.
    if (name === meant || meant.length < 10 || distance(name.toUpperCase(), meant) > 2) return [];
    return warn(`${name} is not a setting.`, `Rename it if you meant ${meant}.`);
  });
}

function unknownClusters({ channels, digests }: Config, known: readonly string[]): CheckResult[] {
  const named = [...channels.values(), digests.flatMap(({ cluster }) => cluster ?? [])].flat();
  return [...new Set(named)]
    .filter((name) => !known.includes(name))
    .map((name) =>
      fail(
        `CONFIG_FILE gives a channel or a digest the cluster ${name}, which is not served.`,
        `Use one of: ${known.join(', ')}.`,
      ),
    );
}

function silence({ SWEEP_INTERVAL, clusters }: Config): CheckResult[] {
  if (SWEEP_INTERVAL === 0) {
    return [warn('Sweeps are off, so no alert is ever raised.', 'Unset SWEEP_INTERVAL.')];
  }
  return clusters
    .filter(({ ALERT_CHANNEL }) => ALERT_CHANNEL === null)
    .map(({ name }) =>
      warn(`Alerts${name ? ` about ${name}` : ''} go nowhere.`, 'Set ALERT_CHANNEL.'),
    );
}
