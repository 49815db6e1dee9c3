import { findProgram, PROGRAMS } from './programs.ts';

export default function announceSkips() {
  const lines = Object.entries(PROGRAMS)
    .filter(([program]) => !findProgram(program as keyof typeof PROGRAMS))
    .map(([program, { suites }]) => `!!! SKIPPED: the ${suites} tests, for want of ${program}`);
  if (lines.length === 0) return undefined;
  if (process.env.CI === 'true') throw new Error(`A skip fails under CI:\n${lines.join('\n')}`);
  // Returned as the teardown, so that it is the last thing on the screen.
  return () => console.warn(`\n${lines.join('\n')}\n`);
}
