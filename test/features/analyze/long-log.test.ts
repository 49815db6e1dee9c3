import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_FILE_BYTES } from '../../../src/core/profile/limits.ts';
import { readParts } from '../../../src/features/analyze/readers/read-parts.ts';
import { readUserFile } from '../../../src/platform/files/user-file.ts';
import { DBUS, dumped, logged } from './samples.ts';

test.each(['utf8', 'utf16le'] as const)(
  'a dump is found at the end of a log in %s that is over the limit of a file',
  async (encoding) => {
    const folder = mkdtempSync(join(tmpdir(), 'long-log-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, 'kubelet.log');
    const line = Buffer.from(logged('I0302 04:11:52 "Synced pod" pod="café"\n'), encoding);
    const lines = Buffer.alloc(line.length * Math.ceil(MAX_FILE_BYTES / line.length + 1), line);
    const dump = Buffer.from(logged(dumped([[300, DBUS]])), encoding);
    writeFileSync(path, Buffer.concat([Buffer.from('\ufeff', encoding), lines, dump]));

    const [parts] = readParts(await readUserFile(path));
    expect(parts?.nodeName).toBe('oak-2');
    expect(parts?.goroutine?.samples).toMatchObject([{ values: [300] }]);
  },
);
