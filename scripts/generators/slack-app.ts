import { stringify } from 'yaml';
import {
  DEFAULT_COMMAND,
  appManifest,
  createAppLink,
} from '../../src/platform/slack/views/app-manifest.ts';

const DEFAULTS = { command: DEFAULT_COMMAND };

export function slackAppYaml(): string {
  return (
    '# Paste this at https://api.slack.com/apps, under Create New App, From a manifest.\n' +
    '# Written by `npm run generate`. docs/security.md says what each scope is for.\n' +
    stringify(appManifest(DEFAULTS))
  );
}

/** The page as it is, with the target of its `[create-app]` link written anew. */
export function withAppLink(page: string): string {
  const definition = /^\[create-app\]: .*$/m;
  if (!definition.test(page)) throw new Error('The page has lost its [create-app] link');
  return page.replace(definition, () => `[create-app]: ${createAppLink(DEFAULTS)}`);
}
