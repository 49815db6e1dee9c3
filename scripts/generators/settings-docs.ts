import {
  BOT_SETTINGS,
  CLUSTER_SETTINGS,
  type Setting,
} from '../../src/platform/config/settings.ts';

type Entry = readonly [name: string, setting: Setting];

/** A setting goes under the first title that takes it. */
const TOPICS: readonly (readonly [title: string, names: RegExp])[] = [
  ['Start with these five', /^(SLACK_(BOT|APP)_TOKEN|ALERT_(CHANNEL|MENTION)|RESTART_APPROVERS)$/],
  ['Alerts and digests', /^(ALERT_|DIGEST_)/],
  ['Sweeps', /^(SWEEP_|WATCH$|KNOWN_LEAKS_)/],
  ['What may be restarted', /^RESTART_(SECOND_APPROVER|REQUEST_TTL|RUNTIME|STANDING_MAX|ALLOW)$/],
  [
    'When restarts run',
    /^(RESTART_(BLOCKING|CONCURRENCY|COOLDOWN|DAILY|WINDOWS|TIMEZONE|MIN_READY)|ROLLOUT_|ALERTMANAGER_)/,
  ],
  ['The restart and inspection pods', /^(RESTART|INSPECT)_/],
  ['Clusters', /^(KUBE|CLUSTERS$|CONFIG_FILE$)/],
  ['Prometheus', /^PROMETHEUS_/],
  ['The store', /^(REDIS_|DATA_)/],
  ['Slack', /^(SLACK_|SHARE_)/],
  ['HTTP and logs', /./],
];

function byTopic(): (readonly [title: string, entries: Entry[]])[] {
  const entries: Entry[] = Object.entries({ ...BOT_SETTINGS, ...CLUSTER_SETTINGS });
  const topicOf = (name: string) => TOPICS.find(([, names]) => names.test(name))?.[0];
  return TOPICS.map(([title]) => [title, entries.filter(([name]) => topicOf(name) === title)]);
}

export function envExample(): string {
  const comment = (text: string) =>
    text.replaceAll(/(.{1,98})(?: |$)/g, (_, line: string) => `# ${line}\n`);
  const block = ([name, setting]: Entry) => {
    const required = name === 'SLACK_BOT_TOKEN' || name === 'SLACK_APP_TOKEN';
    return `${comment(setting.help)}${required ? '' : '#'}${name}=${setting.default ?? ''}\n`;
  };
  return [
    '# Copy this to .env, fill in the two tokens, and run `kubelet-check serve --env-file .env`.\n' +
      '# Most installations need only the first five settings.\n' +
      '# The other values shown are the defaults. docs/settings.md has the rules.\n',
    ...byTopic().flatMap(([title, entries]) => [`## ${title}\n`, ...entries.map(block)]),
  ].join('\n');
}

/** The page as it is, with the tables between its two markers written anew. */
export function settingsPage(page: string): string {
  const row = ([name, setting]: Entry) =>
    `| \`${name}\`${name in CLUSTER_SETTINGS ? ' †' : ''} | ${setting.default ? `\`${setting.default}\`` : ''} | ${setting.help} |`;
  const tables = byTopic().map(([title, entries]) =>
    [
      `## ${title}`,
      '',
      '| Variable | Default | Meaning |',
      '|---|---|---|',
      ...entries.map(row),
    ].join('\n'),
  );
  const markers = /(<!-- generated\b.*?-->).*(<!-- end generated -->)/s;
  if (!markers.test(page)) throw new Error('The settings page has lost its markers');
  return page.replace(markers, (_, start, end) => [start, ...tables, end].join('\n\n'));
}
