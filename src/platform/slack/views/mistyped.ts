const NOT_DONE = {
  pause: 'Nothing was paused',
  resume: 'Nothing was resumed',
  restart: 'Nothing was restarted',
  snooze: 'Nothing was snoozed',
  digest: 'No digest was changed',
  'auto-restart': 'No standing approval was given or ended',
  plan: null,
  versions: null,
  history: null,
  help: null,
  all: null,
} as const;

export type Keyword = keyof typeof NOT_DONE;
export const KEYWORDS = Object.keys(NOT_DONE) as Keyword[];

/** What did not happen comes first: someone who thinks that restarts are paused reads no further. */
export function mistypedHint(typed: string, meant: Keyword): string {
  const notDone = NOT_DONE[meant];
  return `${notDone ? `${notDone}: ` : ''}\`${typed}\` was read as a node's name. For the command, type \`/kubelet-check ${meant}\`.`;
}
