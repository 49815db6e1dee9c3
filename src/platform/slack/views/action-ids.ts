/** Buttons outlive releases, so these never change. `.N` is appended where one block repeats an id. */
export const ACTIONS = {
  check: 'check.again',
  details: 'check.details',
  inspect: 'check.inspect',
  pick: 'check.pick',
  askRestart: 'restart.ask',
  reviewRollout: 'restart.review',
  approve: 'restart.approve',
  override: 'restart.override',
  decline: 'restart.decline',
  stop: 'restart.stop',
  savedProfile: 'restart.profile',
  askStanding: 'standing.ask',
  approveStanding: 'standing.approve',
  endStanding: 'standing.end',
} as const;

export type ActionId = (typeof ACTIONS)[keyof typeof ACTIONS];

/** Starts the id of a block whose message is about more than its button, and must not be rewritten. */
export const SHARED_BLOCK = 'shared:';

/** Starts the id of a block whose buttons are about one request. The request's id follows. */
export const REQUEST_BLOCK = 'request:';
