import { stripVTControlCharacters } from 'node:util';
import { inPieces } from '../../../core/profile/lines.ts';
import { checkCount, explainText, notAProfile } from '../../../core/profile/refusals.ts';
import { unpack } from '../../../core/profile/unpack.ts';
import { asPlainLog, isJsonLog } from './json-log.ts';
import { readJson } from './json.ts';
import { readMetricsPage } from './metrics-page.ts';
import { MAX_PROCESSES, type Parts } from './parts.ts';
import { readProcessList } from './process-list.ts';
import { readProfileTexts, readProtobuf } from './profiles.ts';
import { readTimeTable } from './time-table.ts';

/** Longer texts are logs or profiles, and a search for rows of `ps` in them would only cost time. */
const MAX_PASTE_LENGTH = 1 << 20;
// oxlint-disable-next-line no-control-regex -- a terminal's codes start with this character
const COLOUR = /\x1b(?!\\)/;
const BARE_ROW = /^ {0,9}(\d{1,12} {1,12}){1,4}[\w/]{0,40}(kubelet|containerd|crio)\b/m;

/** Reads a file by its content alone, into parts for each process. Throws a `ProblemError` if it has none. */
export function readParts(bytes: Uint8Array): Parts[] {
  const unpacked = unpack(bytes);
  if (typeof unpacked !== 'string') return readProtobuf(unpacked);
  // `grep`, `top` and `journalctl` colour their output.
  const content = unpacked.includes('\x1b')
    ? inPieces(unpacked, COLOUR, stripVTControlCharacters)
    : unpacked;
  if (content.trimStart().startsWith('{'))
    return isJsonLog(content) ? readJsonLog(content) : readJson(content);
  // A paste from a terminal often holds the output of several commands.
  const found = [...readMetricsPage(content), ...readProfileTexts(content)];
  if (found.length === 0 || content.length <= MAX_PASTE_LENGTH)
    found.push(...readProcessList(content));
  const parts = found.length > 0 ? found : readTimeTable(content);
  checkCount(parts.length, MAX_PROCESSES, 'processes');
  if (parts.length > 0) return parts;
  if (BARE_ROW.test(content.slice(0, MAX_PASTE_LENGTH))) {
    throw notAProfile(
      'rows of processes without their heading, so it cannot be told which number is RSS',
      'Include the heading or the `ps` command, or give the output of `ps aux`.',
    );
  }
  if (!/^# (HELP|TYPE) \w/m.test(content)) throw explainText(content);
  throw notAProfile(
    'metrics without `process_resident_memory_bytes`: cut off, or from another endpoint',
    "Save the kubelet's own `metrics`, as `kubelet-check capture NODE DIR` does.",
  );
}

function readJsonLog(content: string): Parts[] {
  const parts = readProfileTexts(asPlainLog(content));
  if (parts.length > 0) return parts;
  throw notAProfile(
    'lines of JSON, such as a log, with no goroutine dump among them',
    'Give the part of the log in which the process crashed, or each JSON document as a file of its own.',
  );
}
