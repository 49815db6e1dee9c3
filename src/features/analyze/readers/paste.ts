import { groupBy } from '../../../core/node/group-by.ts';
import type { HostMemory } from '../../../core/node/host-memory.ts';
import { KIB } from '../../../core/node/units.ts';
import { linesOf } from '../../../core/profile/lines.ts';
import { checkCount, checkMarks } from '../../../core/profile/refusals.ts';
import { EVENT_FORMS } from './event-forms.ts';
import type { Form, Measured } from './form.ts';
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

type Remembered = Record<string, string | undefined>;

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
  const fieldsByNode = new Map<string | undefined, Remembered>();
  let command = '';
  let heading: { rows: Form | null; bare?: Form } = { rows: null };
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
    if (prefix && heading.bare?.line.test(`${prefix}: ${words}`)) continue;
    const rows = rowsUnder(words);
    if (rows) {
      heading = { rows, bare: prefix ? undefined : rows };
      headings++;
      continue;
    }
    const form = formOf(words, heading.rows);
    if (!form) continue;
    if (form.begins) fieldsByNode.delete(nodeName);
    const fields = fieldsByNode.get(nodeName) ?? { command };
    fieldsByNode.set(nodeName, fields);
    const measured = readLine(words, form, fields);
    if (!measured) continue;
    const sighting = {
      atMs,
      listing: line.section + headings,
      nodeName: measured.nodeName ?? nodeName,
    };
    yield Object.assign(measured, sighting);
  }
  for (const piece of summaryPieces(text)) yield { ...piece, listing: 0 };
}

function formOf(words: string, rows: Form | null): Form | undefined {
  const fits = ({ line }: Form): boolean => line.test(words);
  return FORMS.find(fits) ?? (rows && fits(rows) ? rows : USUAL_ROWS.find(fits));
}

/** Adds the line's fields to `fields`. Copies of those would take most of the time of a long listing. */
function readLine(words: string, form: Form, fields: Remembered): Measured | null | undefined {
  const own: Remembered = {};
  for (const [name, value] of Object.entries(form.line.exec(words)?.groups ?? {}))
    if (value !== undefined) own[name] = fields[name] = value;
  return form.read?.(own, fields);
}
