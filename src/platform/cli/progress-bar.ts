export interface Output {
  readonly isTTY?: boolean;
  write(text: string): unknown;
}

export interface ProgressBar {
  /** Adds to the work that is to be done. */
  plan(steps: number): void;
  step(): void;
  /** Wipes the bar off the screen. */
  end(): void;
}

const WIDTH = 25;
const CLEAR_LINE = '\r\u001b[2K';

/** Draws nothing into a pipe or a file. */
export function progressBar(terminal: Output, label: string): ProgressBar {
  let [done, total, shown] = [0, 0, ''];
  const show = (line: string): void => {
    if (terminal.isTTY && line !== shown) terminal.write(CLEAR_LINE + line);
    shown = line;
  };
  const draw = (): void => {
    const share = total === 0 ? 0 : Math.min(1, done / total);
    const bar = '█'.repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, '░');
    show(`${label} ${bar} ${Math.floor(share * 100)}%`);
  };
  draw();
  return {
    plan(steps) {
      total += steps;
      draw();
    },
    step() {
      done++;
      draw();
    },
    end: () => show(''),
  };
}
