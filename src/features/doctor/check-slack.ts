import type { WebClient } from '@slack/web-api';
import { plural } from '../../core/node/units.ts';
import { isGroupId } from '../../platform/access/actor.ts';
import { requireSlackTokens } from '../../platform/config/config.ts';
import { WHERE_TOKENS_ARE } from '../../platform/config/settings.ts';
import type { Config } from '../../platform/config/types.ts';
import { type Home, SlackPeople } from '../../platform/slack/slack-people.ts';
import { CORE_SCOPES, LATER_SCOPES, SCOPES } from '../../platform/slack/views/app-manifest.ts';
import {
  openSlackWire,
  SLACK_TIMEOUT_MS,
  type SlackWire,
} from '../../platform/slack/web-client.ts';
import { checked, type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { SILENT_LOG } from '../../platform/system/log.ts';
import { ask } from './ask-slack.ts';
import { checkBlocks, checkUpload } from './check-content.ts';

export async function checkSlack(config: Config): Promise<CheckResult[]> {
  requireSlackTokens(config);
  const bot = openSlackWire(config, SILENT_LOG).client;
  const [auth, connection] = await Promise.all([ask(bot.auth.test()), checkConnection(config)]);
  if (typeof auth === 'string') {
    return [
      fail(`Slack refuses SLACK_BOT_TOKEN: ${auth}.`, WHERE_TOKENS_ARE.SLACK_BOT_TOKEN),
      connection,
    ];
  }
  const approvers = new Set(config.clusters.flatMap((cluster) => cluster.RESTART_APPROVERS));
  const results = [
    ok(`The bot token works, as @${auth.user} in ${auth.team}.`),
    checkScopes(auth.response_metadata?.scopes, config),
    ...laterScopes(auth.response_metadata?.scopes ?? SCOPES),
    connection,
    ...(await checkUpload(bot)),
    ...(await checked(() => checkBlocks(bot, auth.user_id ?? ''))),
  ];
  const home = {
    teamId: auth.team_id ?? '',
    enterpriseId: auth.enterprise_id ?? null,
    botId: auth.bot_id ?? '',
  };
  // One at a time, to stay within Slack's rate limits.
  for (const [channel, use] of channelsOf(config)) {
    results.push(...(await checked(() => checkChannel(bot, auth.user_id ?? '', channel, use))));
  }
  for (const id of approvers) {
    results.push(
      ...(await checked(() => (isGroupId(id) ? checkGroup(bot, id) : checkUser(bot, home, id)))),
    );
  }
  return results;
}

function checkScopes(granted: readonly string[] | undefined, config: Config): CheckResult {
  const fix = 'Add them under OAuth & Permissions, then reinstall the app.';
  if (!granted) return warn('Slack did not list the scopes.', `It needs ${SCOPES.join(', ')}.`);
  const approvers = config.clusters.flatMap((cluster) => cluster.RESTART_APPROVERS);
  const unused = [
    approvers.length === 0 && 'users:read',
    !approvers.some(isGroupId) && 'usergroups:read',
  ];
  const lacking = Object.keys(CORE_SCOPES).filter(
    (scope) => !granted.includes(scope) && !unused.includes(scope),
  );
  if (lacking.length === 0) return ok('It has the scopes that it needs.');
  return fail(`The bot token lacks these scopes: ${lacking.join(', ')}.`, fix);
}

function laterScopes(granted: readonly string[]): CheckResult[] {
  const gains = Object.entries(LATER_SCOPES)
    .filter(([scope]) => !granted.includes(scope))
    .map(([scope, gain]) => `${scope} would add ${gain}.`);
  if (gains.length === 0) return [];
  return [
    warn(
      ['The app works, but lacks scopes of the current manifest.', ...gains].join('\n'),
      "Paste what `kubelet-check slack-app --json` prints on the app's App Manifest page, then reinstall the app.",
    ),
  ];
}

async function checkConnection(config: Config): Promise<CheckResult> {
  if (config.SLACK_APP_TOKEN === null) {
    return warn(
      'In HTTP mode only a request from Slack can test SLACK_SIGNING_SECRET.',
      'Type `/kubelet-check help` in Slack once the bot runs.',
    );
  }
  const wire = openSlackWire({ ...config, SLACK_BOT_TOKEN: config.SLACK_APP_TOKEN }, SILENT_LOG);
  const answer = await ask(wire.client.apps.connections.open());
  if (typeof answer !== 'string') return checkSocketHost(answer.url ?? '', wire);
  return fail(`Slack refuses SLACK_APP_TOKEN: ${answer}.`, WHERE_TOKENS_ARE.SLACK_APP_TOKEN);
}

/**
 * Slack gives each command to any one of an app's sockets, so a socket of doctor's could take a
 * running bot's. This only asks the host for a page, and leaves out the ticket in its address.
 */
async function checkSocketHost(url: string, wire: SlackWire): Promise<CheckResult> {
  const { host, origin } = new URL(url.replace(/^ws/, 'http'));
  const signal = AbortSignal.timeout(SLACK_TIMEOUT_MS);
  return wire.fetch(origin, { method: 'HEAD', redirect: 'manual', signal }).then(
    () => ok(`The app token works, and its sockets' host ${host} answers.`),
    () =>
      fail(
        `The app token works, but its sockets' host ${host} cannot be reached.`,
        'Allow WebSockets to wss-primary.slack.com and wss-backup.slack.com in firewalls and proxies.',
      ),
  );
}

/** What each channel is for. */
function channelsOf({ clusters, digests }: Config): Map<string, string> {
  const useByChannel = new Map(digests.map(({ channel }) => [channel, 'digest']));
  for (const channel of new Set(clusters.flatMap((cluster) => cluster.ALERT_CHANNEL ?? []))) {
    useByChannel.set(channel, useByChannel.has(channel) ? 'alert and digest' : 'alert');
  }
  return useByChannel;
}

/** By a message that only the bot itself can see, which needs no scope beyond chat:write. */
async function checkChannel(
  bot: WebClient,
  self: string,
  channel: string,
  use: string,
): Promise<CheckResult> {
  const text = 'kubelet-check doctor';
  const answer = await ask(bot.chat.postEphemeral({ channel, user: self, text }));
  const place = `the ${use} channel ${channel}`;
  if (typeof answer !== 'string') return ok(`The bot can post in ${place}.`);
  if (/not_in_channel|channel_not_found|is_archived|restricted_action/.test(answer)) {
    return fail(
      `The bot cannot post in ${place}: ${answer}.`,
      'Check the id, and type `/invite @kubelet-check` in that channel.',
    );
  }
  return warn(
    `Slack did not say whether the bot can post in ${place}: ${answer}.`,
    'Type `/kubelet-check digest now` in that channel.',
  );
}

async function checkGroup(bot: WebClient, id: string): Promise<CheckResult> {
  const answer = await ask(bot.usergroups.users.list({ usergroup: id }));
  const fix = 'Mend RESTART_APPROVERS. User groups need a paid plan and the scope usergroups:read.';
  if (typeof answer === 'string')
    return fail(`Approver group ${id} cannot be read: ${answer}.`, fix);
  const members = answer.users?.length ?? 0;
  if (members === 0) return fail(`Approver group ${id} is empty.`, 'Add its members in Slack.');
  return ok(`Approver group ${id} has ${plural(members, 'member')}.`);
}

async function checkUser(bot: WebClient, home: Home, id: string): Promise<CheckResult> {
  const answer = await ask(bot.users.info({ user: id }));
  const fix = 'In RESTART_APPROVERS, use "Copy member ID" from the profile of a full member.';
  if (typeof answer === 'string') return fail(`Approver ${id} cannot be found: ${answer}.`, fix);
  const { name, deleted, is_bot, is_restricted, is_ultra_restricted } = answer.user ?? {};
  if (deleted || is_bot || is_restricted || is_ultra_restricted) {
    return fail(`Approver ${id} is a guest, a bot or deactivated, so cannot approve.`, fix);
  }
  if (!(await new SlackPeople(bot, () => Promise.resolve(home)).isFullMember(id))) {
    return fail(`Approver ${id} belongs to another organisation, so cannot approve.`, fix);
  }
  return ok(`Approver ${id} is @${name}.`);
}
