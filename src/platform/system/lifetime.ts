export type OnStop = (close: () => unknown) => void;

/** Starts several parts, which `stop` closes in reverse order. So does a failure half-way. */
export async function startInOrder<T>(
  assemble: (onStop: OnStop) => Promise<T>,
): Promise<T & { readonly stop: () => Promise<void> }> {
  const closers: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const close of closers.splice(0).toReversed()) await close();
  };
  try {
    return { ...(await assemble((close) => closers.push(close))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
