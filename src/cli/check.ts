import { type Terminal, checkOnce } from '../services/terminal.ts';
import { type OutputFlags, printAssessment } from './print-diagnosis.ts';

export async function check(terminal: Terminal, name: string, flags: OutputFlags): Promise<number> {
  return printAssessment(terminal, await checkOnce(terminal, name), flags);
}
