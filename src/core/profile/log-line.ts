/** A line of a log, without what the logger put before it. */
export interface LogLine {
  readonly text: string;
  /** Null unless the line has syslog's prefix. */
  readonly writer: Writer | null;
}

export interface Writer {
  readonly host: string | null;
  readonly program: string;
  readonly pid: string | null;
}

/** The end of a time in any of `journalctl`'s short formats or syslog's, and then who wrote the line. */
const SYSLOG =
  /^.{0,40}?(?:\d\d:\d\d:\d\d[\d.,:+Z-]{0,16}(?: [A-Z]{3,5}| [+-]\d{2,4})?|\d\.\d{6}\]?) +(?:([\w.-]{1,253}) +)?([\w.@/-]{1,80})(?:\[(\d+)\])?:(?:\s+|$)/;
/** What `kubectl logs --timestamps` and a container runtime's log files add. */
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.+Z-]{8,32}(?: std(?:err|out) [FP])?(?:\s+|$)/;
/** The words with which Go opens a crash look like the name of a program. */
const NOT_A_PROGRAM = /^(panic|error|runtime|SIG[A-Z]+)$/;

export function readLogLine(line: string): LogLine {
  const [prefix, host = null, program = '', pid = null] = SYSLOG.exec(line) ?? [];
  if (prefix === undefined || NOT_A_PROGRAM.test(program)) {
    return { text: line.replace(TIMESTAMP, ''), writer: null };
  }
  // rsyslog writes a tab as #011.
  return { text: line.slice(prefix.length).replace(/^#011/, ''), writer: { host, program, pid } };
}

const MAX_PREFIX_LENGTH = 300;

/** A pattern for an unknown logger's prefixes, from one of them: its words and numbers may vary. */
export function prefixLike(example: string): RegExp | null {
  if (example.trim() === '' || example.length > MAX_PREFIX_LENGTH) return null;
  const shape = example.trim().replaceAll(/(\w+)|(\s+)|./g, (mark, word, space) => {
    if (word) return String.raw`\w+`;
    return space ? String.raw`\s+` : `\\${mark}`;
  });
  return new RegExp(String.raw`^${shape}\s*`);
}
