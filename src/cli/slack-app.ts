import { badCommand } from '../core/node/problem.ts';
import { appManifest, createAppLink } from '../platform/slack/views/app-manifest.ts';

export interface SlackAppFlags {
  readonly json?: boolean;
  readonly files?: boolean;
  readonly requestUrl?: string;
}

/** Prints the link that creates the Slack app, or its manifest. */
export function slackApp(command: string, { json, files, requestUrl }: SlackAppFlags): number {
  if (requestUrl !== undefined && !/^https:\/\/\S+\/slack\/events$/.test(requestUrl)) {
    throw badCommand(
      '`--request-url` must start with https:// and end in /slack/events.',
      'For example: `https://kubelet-check.example.org/slack/events`.',
    );
  }
  const choices = { command, files, requestUrl };
  const text = json ? JSON.stringify(appManifest(choices), null, 2) : createAppLink(choices);
  process.stdout.write(`${text}\n`);
  return 0;
}
