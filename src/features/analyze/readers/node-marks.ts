import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';

const HOST = String.raw`[A-Za-z\d][\w.-]{0,252}`;
const HEADERS = [
  // What a loop prints, as in `echo "=== $node ==="`.
  String.raw`^(?:[=*#-]{2,80}>?) ?(?:(?:[Nn]ode|[Hh]ost):? )?(${HOST}):? ?<?[=*#-]{2,80}$`,
  // Ansible, parallel-ssh, and the first line of `pidstat`.
  String.raw`^(${HOST}) \| (?:CHANGED|SUCCESS|FAILED|UNREACHABLE)\b`,
  String.raw`^\[\d+\] [\d:]{8} \[(?:SUCCESS|FAILURE)\] (?:\w+@)?(${HOST})`,
  String.raw`^Linux \d\S* \((${HOST})\)`,
].map((source) => new RegExp(source));
/** People head the parts of one node's paste in the same way. */
const TITLE =
  /^(before|after|begin|start|end|now|later|date|ps|top|status|metrics|heap|goroutines?|memory|mem|meminfo|free|slabtop|dmesg|events|rss|\d{1,2}|\d{4}-\d\d-\d\d.*|.*\.(txt|log|out))$/i;

/** The node that a line announces above its output. */
export function nodeInHeader(line: string): string | undefined {
  const name = HEADERS.map((header) => header.exec(line)?.[1]).find(Boolean);
  return name && !TITLE.test(name) && programNamedIn(name)?.rest !== ' ' ? name : undefined;
}

/** A capitalised word before a colon is a field, such as `VmRSS:`, and so are a few others. */
const PREFIX = /^(?!(?:[A-Z][A-Za-z_]*|memory|kernel|kubelet|kern):)([A-Za-z\d][\w.-]{0,252}):\s+/;

/** Splits off the name that `pdsh`, `clush` or a loop puts before each line. */
export function splitPrefix(line: string): { prefix: string | undefined; rest: string } {
  const [whole = '', prefix] = PREFIX.exec(line) ?? [];
  return { prefix, rest: line.slice(whole.length) };
}

/** After `ssh`: its options, of which the listed ones take a value, and then the host. */
const SSH =
  /(?:^|[\s;(])ssh(?: +-[bcDEeFiJLlmOopRSWw] +\S+| +-(?![bcDEeFiJLlmOopRSWw] )\S+){0,20} +(?:[^\s@]+@)?([^\s-]\S*)/;
const KUBECTL_NODE = /\b(?:nodes?\/|node-shell )([^\s/"']+)/;
const REMOTE = /\b(kubectl|oc|pdsh|clush|p?ssh|ansible|talosctl)\s/;

/** The node that a command reaches out to: null if it does not say which, undefined if it runs where it is typed. */
export function targetOf(command: string): string | null | undefined {
  if (!REMOTE.test(command)) return undefined;
  const name = (SSH.exec(command) ?? KUBECTL_NODE.exec(command))?.[1] ?? '';
  // In a loop it is a variable, and `gcloud compute ssh` has options that are not known here.
  return new RegExp(`^${HOST}$`).test(name) ? name : null;
}
