import { decodeProfile } from '../../profile/decode.ts';
import type { Files } from '../../services/ports/files.ts';
import { loadCatalogue } from './known-leaks-file.ts';
import { listSnapshots, saveSnapshot } from './snapshot-files.ts';
import { readUserFile, within } from './user-file.ts';
import { writeReport } from './write-report.ts';

export const FILES: Files = {
  loadCatalogue,
  listSnapshots,
  saveSnapshot,
  writeReport,
  async readProfile(path) {
    const bytes = await readUserFile(path);
    return within(path, () => decodeProfile(bytes));
  },
};
