import { readFileSync } from 'node:fs';
import { badSetting, messageOf } from '../../core/node/problem.ts';
import { decodeText } from '../../core/node/text.ts';

/** The text of a file that a setting names. `next` is the advice if it cannot be read. */
export function readSettingFile(setting: string, file: string, next: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    throw badSetting(`${setting} cannot be read: ${messageOf(error)}.`, next);
  }
}

/** The PEM file that a setting names, if it is set. */
export function readCaFile(setting: string, file: string | null): string | undefined {
  const next = "Set it to a PEM file with the CA of the server's certificate.";
  return file === null ? undefined : readSettingFile(setting, file, next);
}
