// Loaded into a built bot before it starts. The benchmark can then skip its clock, and ask what it holds.
const { SYSTEM_CLOCK } = await import(process.env.BENCH_CLOCK_MODULE);

let aheadMs = Number(process.env.BENCH_AHEAD_MS);
const sleepers = new Set();

// `Date` itself stays true, since Bolt would take a skip for a dead connection.
SYSTEM_CLOCK.nowMs = () => Date.now() + aheadMs;
SYSTEM_CLOCK.sleep = (ms, signal) =>
  new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const dueMs = SYSTEM_CLOCK.nowMs() + ms;
    let timer;
    const arm = () => {
      clearTimeout(timer);
      timer = setTimeout(wake, Math.max(0, dueMs - SYSTEM_CLOCK.nowMs()));
    };
    const wake = () => {
      clearTimeout(timer);
      sleepers.delete(arm);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    signal?.addEventListener('abort', wake);
    sleepers.add(arm);
    arm();
  });

const ANSWERS = {
  skip(ms) {
    aheadMs += ms;
    for (const arm of sleepers) arm();
    return aheadMs;
  },
  cpuMs() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
  },
  heapBytes() {
    globalThis.gc();
    return process.memoryUsage().heapUsed;
  },
};
process.on('message', ([question, value]) => process.send(ANSWERS[question](value)));
process.on('disconnect', () => process.exit());
