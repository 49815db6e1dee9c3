import { decodeProfile } from '../../../core/profile/decode.ts';
import type { Files } from '../files-port.ts';
import { loadCatalogue } from '../../../platform/files/known-leaks-file.ts';
import { readUserFile, within } from '../../../platform/files/user-file.ts';
import { writeReport } from '../../../platform/files/write-report.ts';

export const FILES: Files = {
  loadCatalogue,
  // The readers bring libraries for tables, dates and archives, which most commands can do without.
  listSnapshots: async (...paths) => (await import('./snapshot-files.ts')).listSnapshots(...paths),
  saveSnapshot: async (...what) => (await import('./snapshot-files.ts')).saveSnapshot(...what),
  writeReport,
  async readProfile(path) {
    const bytes = await readUserFile(path);
    return within(path, () => decodeProfile(bytes));
  },
};
