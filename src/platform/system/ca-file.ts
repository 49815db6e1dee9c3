import { readFileSync } from 'node:fs';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';

/** The PEM file that a setting names, if it is set. */
export function readCaFile(setting: string, file: string | null): string | undefined {
  try {
    return file === null ? undefined : decodeText(readFileSync(file));
  } catch (error) {
    throw badSetting(
      `${setting} cannot be read: ${messageOf(error)}.`,
      "Set it to a PEM file with the CA of the server's certificate.",
    );
  }
}
