import type { Cluster } from '../cluster/cluster.ts';
import { openClusters } from '../cluster/open-clusters.ts';
import { type Config, loadConfig, secretsOf } from '../config.ts';
import type { Env } from '../config/read-settings.ts';
import { type Attempt, problemOf } from '../problem.ts';
import { checkCluster } from './cluster.ts';
import { type Finding, checked, failureOf } from './finding.ts';
import { checkSettings } from './settings.ts';
import { checkSlack } from './slack.ts';
import { checkStore } from './store.ts';

export interface Section {
  readonly title: string;
  /** Never rejects. */
  readonly findings: Promise<readonly Finding[]>;
}

/** Starts every check at once. None of them changes a cluster or shows anything in Slack. */
export function examine(env: Env): Section[] {
  const loaded = tried(() => loadConfig(env));
  if (!loaded.ok) {
    return [{ title: 'Settings', findings: Promise.resolve([failureOf(loaded.problem)]) }];
  }
  const config = loaded.value;
  const section = (title: string, check: () => Promise<Finding[]>): Section => ({
    title,
    findings: checked(check).then((findings) => withoutSecrets(findings, config)),
  });
  // One by one, so that a missing context does not hide the other clusters.
  const opened = config.clusters.map((cluster) =>
    tried(() => openClusters({ ...config, clusters: [cluster] })[0] as Cluster),
  );
  const names = opened.map((each, index) =>
    each.ok ? each.value.name : (config.clusters[index]?.name ?? null),
  );
  const allNames = names.every((name) => name !== null) ? names : null;
  return [
    section('Settings', () => checkSettings(config, env, allNames)),
    section('Slack', () => checkSlack(config)),
    section('Store', () => checkStore(config)),
    ...opened.map((each, index) =>
      section(`Cluster ${names[index] ?? ''}`.trim(), async () => {
        if (!each.ok) return [failureOf(each.problem)];
        return checkCluster(each.value).finally(() => each.value.api.close());
      }),
    ),
  ];
}

function tried<T>(work: () => T): Attempt<T> {
  try {
    return { ok: true, value: work() };
  } catch (error) {
    return { ok: false, problem: problemOf(error) };
  }
}

/** People paste this output into tickets, and servers repeat what they were sent. */
function withoutSecrets(findings: readonly Finding[], config: Config): Finding[] {
  const scrub = (text: string): string =>
    secretsOf(config).reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
  return findings.map((finding) => ({ ...finding, text: scrub(finding.text) }));
}
