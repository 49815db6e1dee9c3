import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { format } from 'oxfmt';

import { INSPECT_COMMAND } from '../../src/features/inspect/inspection-pod.ts';
import { COMMANDS } from '../../src/features/restarts/rules/host-scripts.ts';
import { chartSchema } from './chart-schema.ts';
import { formatsPage } from './format-docs.ts';
import { envExample, settingsPage } from './settings-docs.ts';
import { slackAppYaml, withAppLink } from './slack-app.ts';
import { verdictsPage } from './threshold-docs.ts';

/** What each generated file should hold, by its path from the repository's root. */
export const FROM_SOURCE: Readonly<Record<string, () => Promise<string> | string>> = {
  '.env.example': envExample,
  'docs/formats.md': () => formatsPage(readFileSync('docs/formats.md', 'utf8')),
  'docs/install.md': () => withAppLink(readFileSync('docs/install.md', 'utf8')),
  'manifests/slack-app.yaml': slackAppYaml,
  'docs/settings.md': () => settingsPage(readFileSync('docs/settings.md', 'utf8')),
  'docs/verdicts.md': () => verdictsPage(readFileSync('docs/verdicts.md', 'utf8')),
  'manifests/chart/values.schema.json': () => json(chartSchema()),
  'manifests/chart/files/restart-command.json': () => json(COMMANDS.kubelet),
  'manifests/chart/files/inspect-command.json': () => json(INSPECT_COMMAND),
  'manifests/chart/files/runtime-restart-command.json': () => json(COMMANDS.runtime),
};

async function json(value: unknown): Promise<string> {
  return (await format('generated.json', JSON.stringify(value), { printWidth: 100 })).code;
}

export function installYaml(): string {
  const args = ['template', 'kubelet-check', 'manifests/chart', '--namespace', 'kubelet-check'];
  const rendered = execFileSync('helm', [...args, '--set', 'image.repository=YOUR_IMAGE']);
  return (
    '# The chart with its defaults: one replica on a volume, and restarts off. See docs/install.md.\n' +
    '# Written by `npm run generate`.\n' +
    // Versions of Helm differ in their blank lines.
    rendered.toString().replaceAll(/\n+/g, '\n')
  );
}
