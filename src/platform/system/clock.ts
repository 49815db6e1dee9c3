import { setTimeout as delay } from 'node:timers/promises';
import type { Clock } from './clock-port.ts';

export const SYSTEM_CLOCK: Clock = {
  nowMs: () => Date.now(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }).catch(() => undefined),
};
