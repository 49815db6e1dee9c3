import { omitBy } from 'es-toolkit/object';
import { isUndefined } from 'es-toolkit/predicate';
import { groupBy } from '../../../core/node/group-by.ts';
import type { HostMemory } from '../../../core/node/host-memory.ts';
import { KIB } from '../../../core/node/units.ts';
import { linesOf } from '../../../core/profile/lines.ts';
import { checkCount, checkMarks } from '../../../core/profile/refusals.ts';
import { EVENT_FORMS } from './event-forms.ts';
import type { Fields, Form, Measured } from './form.ts';
import { HOST_FORMS } from './host-forms.ts';
import { hostOf, mergeFacts } from './node-facts.ts';
import { MAX_PROCESSES, type Parts } from './parts.ts';
import { PROCESS_FORMS, rowsAskedBy, rowsUnder, USUAL_ROWS } from './process-forms.ts';
import { processesOf, type Sighting } from './processes.ts';
import { summaryPieces } from './summary-pieces.ts';
import { transcriptOf } from './transcript.ts';

/** How far down a long text its first listing may be. */
const HEAD_LENGTH = 256 * KIB;
const MAX_LINES = 200_000;
/** All that is read of a longer log. */
const IN_LOGS = /oom.kill|of memory|Killed process|memory: usage|viction manager/;
const FORMS = [...PROCESS_FORMS, ...HOST_FORMS, ...EVENT_FORMS];
/** `ps -o lstart`, and BSD's `START`, have spaces inside one column. */
const SPACED_START = /\b(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} \d\d?(?: \d\d:\d\d:\d\d \d{4})?(?= )/;

/** What stock tools print about memory, from any number of commands and nodes. */
export function readPaste(text: string): Parts[] {
  const byNode = groupBy(sightingsIn(linesToRead(text)), ({ nodeName }) => nodeName);
  checkCount(byNode.size, MAX_PROCESSES, 'nodes');
  return [...byNode].flatMap(([nodeName, seen]) => {
    const { processes, ...ofProcesses } = processesOf(seen, nodeName !== undefined);
    const facts = mergeFacts([ofProcesses, ...seen]);
    if (processes.length > 0) return processes.map((parts) => ({ ...parts, nodeName, facts }));
    const isOfNode = hostOf(facts) ?? facts.described ?? facts.memory ?? facts.incidents?.[0];
    return isOfNode ? { nodeName, facts, atMs: facts.atMs } : [];
  });
}

/** For the output of one look inside one node. Null if it has none of the host's figures. */
export function readHostMemory(text: string): HostMemory | null {
  const facts = readPaste(text)[0]?.facts;
  return (facts && hostOf(facts)) ?? null;
}

function linesToRead(text: string): string {
  if (text.length <= HEAD_LENGTH) return text;
  if (!isListing(text.slice(0, HEAD_LENGTH))) {
    const lines: string[] = [];
    for (const line of linesOf(text)) {
      if (IN_LOGS.test(line)) checkCount(lines.push(line), MAX_LINES, 'lines about memory');
    }
    return lines.join('\n');
  }
  checkMarks(text, '\n', MAX_LINES, 'lines of processes');
  return text;
}

/** A log tells only of kills and evictions, and of the tasks that the kernel chose among. */
function isListing(head: string): boolean {
  return !IN_LOGS.test(head) && !sightingsIn(head).next().done;
}

function* sightingsIn(text: string): Generator<Sighting> {
  // `pdsh` interleaves the lines of its nodes.
  const fieldsByNode = new Map<string | undefined, Fields>();
  let command = '';
  let heading: { rows: Form | null; isBare?: boolean } = { rows: null };
  let headings = 0;
  for (const line of transcriptOf(text)) {
    const { nodeName, atMs, prefix } = line;
    if (line.command !== command) {
      command = line.command;
      heading = { rows: rowsAskedBy(command) };
      fieldsByNode.clear();
    }
    const words = line.text.replace(SPACED_START, 'start');
    // Where the command comes first, `sshd: root` is a process and no node's prefix.
    if (prefix && heading.isBare && heading.rows?.line.test(`${prefix}: ${words}`)) continue;
    const rows = rowsUnder(words);
    if (rows) {
      heading = { rows, isBare: prefix === undefined };
      headings++;
      continue;
    }
    const found = readLine(words, heading.rows, { command, ...fieldsByNode.get(nodeName) });
    if (!found) continue;
    const { fields, measured } = found;
    fieldsByNode.set(nodeName, fields);
    const listing = line.section + headings;
    if (measured) yield { ...measured, nodeName: measured.nodeName ?? nodeName, atMs, listing };
  }
  for (const piece of summaryPieces(text)) yield { ...piece, listing: 0 };
}

/** By the first form that fits. */
function readLine(
  words: string,
  rows: Form | null,
  earlier: Fields,
): { fields: Fields; measured: Measured | null | undefined } | null {
  for (const form of [...FORMS, ...(rows ? [rows] : []), ...USUAL_ROWS]) {
    const match = form.line.exec(words);
    if (!match) continue;
    const own = omitBy({ ...match.groups }, isUndefined);
    const fields = { ...(form.begins ? { command: earlier.command } : earlier), ...own };
    return { fields, measured: form.read?.(own, fields) };
  }
  return null;
}
