// Moves a whole process in time, so that the bot, its store's lifetimes, BullMQ and the stand-ins
// agree on the date. Plain JavaScript, since a built bot loads it with `node --import`.
const RealDate = Date;
let offsetMs = 0;

const now = () => RealDate.now() + offsetMs;
const ShiftedDate = new Proxy(RealDate, {
  construct: (target, args, subclass) =>
    Reflect.construct(target, args.length === 0 ? [now()] : args, subclass),
  get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
});

/** The clock runs on from there. */
export function setClock(atMs) {
  offsetMs = atMs - RealDate.now();
  globalThis.Date = ShiftedDate;
}

export function resetClock() {
  offsetMs = 0;
  globalThis.Date = RealDate;
}

/** The variables that give a child process this one's clock. */
export function clockEnv() {
  return { NODE_OPTIONS: `--import=${import.meta.url}`, CLOCK_OFFSET_MS: String(offsetMs) };
}

if (process.env.CLOCK_OFFSET_MS) setClock(RealDate.now() + Number(process.env.CLOCK_OFFSET_MS));
