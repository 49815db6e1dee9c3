// Checks an installation, and says how to mend it.
import { attempt } from '../../core/node/problem.ts';
import { loadConfig, secretsOf } from '../../platform/config/config.ts';
import type { Env } from '../../platform/config/read-settings.ts';
import { openClusters } from '../../platform/open-clusters.ts';
import { CHAT_RECORDS } from '../../platform/slack/chat-memory.ts';
import { MESSAGE_RECORDS } from '../../platform/slack/message.ts';
import { withCommandName } from '../../platform/slack/views/app-manifest.ts';
import { type CheckSection, failureOf, startSection } from '../../platform/system/check-result.ts';
import { DIGEST_RECORDS } from '../digests/index.ts';
import { INCIDENT_RECORDS } from '../incidents/index.ts';
import { NODE_RECORDS } from '../nodes/index.ts';
import { RESTART_RECORDS } from '../restarts/index.ts';
import { SWEEP_RECORDS } from '../sweep/index.ts';
import { checkCluster } from './check-cluster.ts';
import { checkSettings } from './check-settings.ts';
import { checkSlack } from './check-slack.ts';
import { checkStore } from './check-store.ts';

/** Every kind of record that the bot stores, apart from the audit trail. */
export const RECORDS = {
  ...CHAT_RECORDS,
  ...MESSAGE_RECORDS,
  ...NODE_RECORDS,
  ...SWEEP_RECORDS,
  ...RESTART_RECORDS,
  ...INCIDENT_RECORDS,
  ...DIGEST_RECORDS,
};

/** Starts every check at once. None changes a cluster or shows anything in Slack. */
export async function examine(
  env: Env,
  { context, tryDirect }: { context?: string; tryDirect?: boolean } = {},
): Promise<CheckSection[]> {
  const loaded = await attempt(Promise.resolve().then(() => loadConfig(env, context)));
  if (!loaded.ok)
    return [{ title: 'Settings', results: Promise.resolve([failureOf(loaded.problem)]) }];
  const config = loaded.value;
  // One by one, so that a missing context does not hide the other clusters.
  const opened = await Promise.all(
    config.clusters.map(async (each) => {
      const result = await attempt(openClusters({ ...config, clusters: [each] }));
      return { ...result, name: (result.ok && result.value[0]?.name) || each.name };
    }),
  );
  const names = opened.map(({ name }) => name);
  const clusterNames = names.every((name) => name !== null) ? names : null;
  const secrets = secretsOf(config);
  return [
    startSection('Settings', secrets, () => checkSettings(config, env, clusterNames)),
    startSection('Slack', secrets, async () =>
      withCommandName(await checkSlack(config), config.SLACK_COMMAND),
    ),
    startSection('Store', secrets, () => checkStore(config, RECORDS)),
    ...opened.map((each) =>
      startSection(`Cluster ${each.name ?? ''}`.trim(), secrets, async () => {
        if (!each.ok) return [failureOf(each.problem)];
        const results = each.value.map((cluster) =>
          checkCluster(cluster, { tryDirect }).finally(() => cluster.api.close()),
        );
        return (await Promise.all(results)).flat();
      }),
    ),
  ];
}
