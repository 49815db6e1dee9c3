/** Who and what exists in the stand-in's workspace. */

export const TEAM = 'T0DEMO0001';
export const APP = 'A0DEMO0001';
export const BOT_ID = 'B0DEMO0001';
export const BOT_USER = 'U0KUBELETBOT';

export const APPROVER = 'U0APPROVER1';
export const SECOND_APPROVER = 'U0APPROVER2';
export const NON_APPROVER = 'U0TEAMMATE1';
export const GUEST = 'U0GUEST0001';
/** From another organisation, in a Slack Connect channel. */
export const OUTSIDER = 'U0OUTSIDER1';
/** Holds both approvers. */
export const APPROVER_GROUP = 'S0APPROVERS';

export const CHANNEL = 'C0ONCALL001';
export const SECOND_CHANNEL = 'C0ALERTS001';
export const CHANNEL_WITHOUT_BOT = 'C0GENERAL01';
export const DM_BETWEEN_PEOPLE = 'D0PEOPLE001';

export interface User {
  readonly name: string;
  readonly team: string;
  readonly isGuest?: boolean;
}

export const USERS: ReadonlyMap<string, User> = new Map([
  [BOT_USER, { name: 'kubelet-check', team: TEAM }],
  [APPROVER, { name: 'approver', team: TEAM }],
  [SECOND_APPROVER, { name: 'second-approver', team: TEAM }],
  [NON_APPROVER, { name: 'non-approver', team: TEAM }],
  [GUEST, { name: 'guest', team: TEAM, isGuest: true }],
  [OUTSIDER, { name: 'outsider', team: 'T0ELSEWHERE' }],
]);

export interface Channel {
  readonly name: string;
  readonly hasBot: boolean;
}

/** The id of the bot's direct conversation with a user. */
export function dmOf(user: string): string {
  return `D${user.slice(1)}`;
}

export const CHANNELS: ReadonlyMap<string, Channel> = new Map([
  [CHANNEL, { name: 'on-call', hasBot: true }],
  [SECOND_CHANNEL, { name: 'alerts', hasBot: true }],
  [CHANNEL_WITHOUT_BOT, { name: 'general', hasBot: false }],
  [DM_BETWEEN_PEOPLE, { name: 'directmessage', hasBot: false }],
  ...[...USERS.keys()].map(
    (user) => [dmOf(user), { name: 'directmessage', hasBot: true }] as const,
  ),
]);
