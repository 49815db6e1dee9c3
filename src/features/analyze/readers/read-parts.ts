import { stripVTControlCharacters } from 'node:util';
import { parseJson } from '../../../core/node/text.ts';
import { inPieces } from '../../../core/profile/lines.ts';
import { checkCount, cutOff, explainText, notAProfile } from '../../../core/profile/refusals.ts';
import { unpack } from '../../../core/profile/unpack.ts';
import { asPlainLog, isJsonLog } from './json-log.ts';
import { readJson } from './json.ts';
import { readMetricsPage } from './metrics-page.ts';
import { MAX_PROCESSES, type Parts } from './parts.ts';
import { readPaste } from './paste.ts';
import { readProfileTexts, readProtobuf } from './profiles.ts';
import { readTimeTable } from './time-table.ts';

/** Longer texts are logs or profiles, and a search for rows of `ps` in them would only cost time. */
const MAX_PASTE_LENGTH = 1 << 20;
// oxlint-disable-next-line no-control-regex -- a terminal's codes start with this character
const COLOUR = /\x1b(?!\\)/;

/** For a text that gave no measurement: a sign in it, what it is then, and what would help. */
const NEAR_MISSES: readonly (readonly [RegExp, string, string])[] = [
  [
    /^ {0,9}(\d{1,12} {1,12}){1,4}[\w/]{0,40}(kubelet|containerd|crio)\b/m,
    'rows of processes without their heading, so it cannot be told which number is RSS',
    'Include the heading or the `ps` command, or give the output of `ps aux`.',
  ],
  [
    /^# (HELP|TYPE) \w/m,
    'metrics without `process_resident_memory_bytes`: cut off, or from another endpoint',
    "Save the kubelet's own `metrics`, as `kubelet-check capture NODE DIR` does.",
  ],
  [
    /"workingSetBytes"/,
    'a piece of `stats/summary` with no whole entry that says whose memory it is',
    'Include the `name`, `podRef` or `nodeName` above it, or give the whole summary.',
  ],
  [
    /^\s{0,9}\{.*\}\n\s{0,9}\S/,
    'lines of JSON, such as a log, with no goroutine dump, OOM kill or eviction among them',
    'Give the part of the log in which that happened, or each JSON document as a file of its own.',
  ],
  [
    /\bPID\b.{0,200}\b(CMD|COMMAND)\b/,
    'a list of processes with no row that has an RSS',
    'Give the output of `ps aux --sort=-rss | head`.',
  ],
  [
    /\b(Loaded: loaded|Control Group {1,200}Tasks)\b/,
    "systemd's account of units, with no unit's memory in it",
    'Memory accounting may be off. Give the output of `ps aux --sort=-rss | head`.',
  ],
  [
    /\b[IWE]\d{4} \d\d:\d\d:\d\d|^\[ {0,9}\d+\.\d{6}\]|\bkernel: |\bLAST SEEN\b/m,
    'a log or a list of events with no goroutine dump, OOM kill or eviction in it',
    'Give the part in which that happened, or the output of `free -h; ps aux` on the node.',
  ],
];

/** Reads a file by its content alone, into parts for each process. Throws a `ProblemError` if it has none. */
export function readParts(bytes: Uint8Array): Parts[] {
  const unpacked = unpack(bytes);
  if (typeof unpacked !== 'string') return readProtobuf(unpacked);
  // `grep`, `top` and `journalctl` colour their output.
  const content = unpacked.includes('\x1b')
    ? inPieces(unpacked, COLOUR, stripVTControlCharacters)
    : unpacked;
  const isJson = content.trimStart().startsWith('{');
  const isLog = isJson && isJsonLog(content);
  const document = isJson && !isLog ? readJson(content) : null;
  if (document) return document;
  const text = isLog ? asPlainLog(content) : content;
  // A paste from a terminal often holds the output of several commands.
  const found = [...readMetricsPage(text), ...readProfileTexts(text)];
  if (found.length === 0 || text.length <= MAX_PASTE_LENGTH) found.push(...readPaste(text));
  const parts = found.length > 0 || isJson ? found : readTimeTable(text);
  checkCount(parts.length, MAX_PROCESSES, 'processes');
  if (parts.length > 0) return parts;
  throw refusalOf(content, isJson);
}

function refusalOf(text: string, isJson: boolean): Error {
  const head = text.slice(0, MAX_PASTE_LENGTH);
  const [, what, next] = NEAR_MISSES.find(([sign]) => sign.test(head)) ?? [];
  if (what) return notAProfile(what, next);
  return isJson && !parseJson(text)
    ? cutOff('it starts as JSON but does not parse')
    : explainText(text);
}
