export const DEFAULT_COMMAND = '/kubelet-check';

/** Without these something that is set up does not work. */
export const CORE_SCOPES = {
  commands: 'the slash command',
  'chat:write': 'messages',
  'files:write': 'charts, profiles and exports',
  'users:read': 'refusing approvals by guests and outsiders',
  'usergroups:read': 'approvers named by group',
} as const;

/** An app that was made before these were asked for works without them. */
export const LATER_SCOPES = {
  'app_mentions:read': 'commands by a mention, in threads too',
  'im:history': 'commands in a DM',
} as const;

export const SCOPES = Object.keys({ ...CORE_SCOPES, ...LATER_SCOPES });

/** It lets the bot read any file in its channels, so an app has it only if that is asked for. */
const FILES_SCOPE = 'files:read';

export interface AppChoices {
  readonly command: string;
  /** Whether the bot may read the files that people send it. */
  readonly files?: boolean;
  /** Where Slack sends its requests in HTTP mode. Without it, the app is for Socket Mode. */
  readonly requestUrl?: string;
}

/** The app and its bot are named after the command, so that two in a workspace can be told apart. */
export function appManifest({ command, files, requestUrl: url }: AppChoices): object {
  const name = command.slice(1);
  return {
    display_information: { name, description: "Finds what is eating a node's memory" },
    features: {
      bot_user: { display_name: name, always_online: false },
      app_home: {
        home_tab_enabled: false,
        messages_tab_enabled: true,
        messages_tab_read_only_enabled: false,
      },
      slash_commands: [
        {
          command,
          url,
          description: 'Check kubelets for memory leaks',
          usage_hint: 'NODE | pod NAME | all | restart NODE | history | help',
          should_escape: false,
        },
      ],
    },
    oauth_config: { scopes: { bot: files ? [...SCOPES, FILES_SCOPE] : SCOPES } },
    settings: {
      socket_mode_enabled: url === undefined,
      interactivity: { is_enabled: true, request_url: url, message_menu_options_url: url },
      event_subscriptions: { request_url: url, bot_events: ['app_mention', 'message.im'] },
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  };
}

/** Opens Slack's dialog for a new app, with the manifest filled in. */
export function createAppLink(choices: AppChoices): string {
  const manifest = encodeURIComponent(JSON.stringify(appManifest(choices)));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${manifest}`;
}

const IN_HINTS = /(?<![^\s`(])(\/invite @|\/)kubelet-check(?![\w/-])/g;

/**
 * Hints are written, and stored, with the default command. This gives every `text` and `fix` in a
 * message or a report the name that this installation has.
 */
export function withCommandName<T>(value: T, command: string): T {
  if (command === DEFAULT_COMMAND) return value;
  return JSON.parse(JSON.stringify(value), (key, part: unknown) =>
    typeof part === 'string' && (key === 'text' || key === 'fix')
      ? part.replaceAll(IN_HINTS, (_, lead: string) => lead + command.slice(1))
      : part,
  ) as T;
}
