// The lines that the messages of every kind of approval share.
import { formatCount, truncate } from '../../../core/node/units.ts';
import { describeBlockers } from '../../../platform/alertmanager/blockers.ts';
import {
  bold,
  code,
  joined,
  type Line,
  link,
  person,
  prose,
  time,
} from '../../../platform/slack/views/blocks.ts';
import type { Exclusions } from '../rules/approval.ts';
import { describeWarning, type Warning } from '../rules/hazards.ts';
import { type ApprovalReport, isPending } from '../rules/report.ts';
import type { Consent, ShownDiagnosis, Wait } from '../rules/restart.ts';

const MAX_WARNING_LENGTH = 320;
/** For each list of names. It leaves a whole message within Slack's limit. */
export const MAX_NAMES_LENGTH = 600;
export const MAX_FEW_NAMES_LENGTH = 150;

export function mentionsOf(consents: readonly Consent[], separator: string): Line {
  const people = consents.map(({ by }) => [person(by)]);
  return joined(people, separator);
}

export function approvedBy(consents: readonly Consent[]): Line {
  const last = consents.at(-1);
  return last ? ['approved by ', ...mentionsOf(consents, ' and '), ' (', time(last.atMs), ')'] : [];
}

/** A heading, and who has approved unless that is still open. */
export function headLine(heading: string, report: ApprovalReport): Line {
  const isApproved = !isPending(report) && report.consents.length > 0;
  return [bold(heading), ...(isApproved ? [', ', ...approvedBy(report.consents)] : [])];
}

export function secondPersonLine(consents: readonly Consent[]): Line | null {
  return consents.length === 0
    ? null
    : ['So far ', ...approvedBy(consents), '. It needs a second approver.'];
}

/** As text, for a message that must notify nobody. */
export function consentersOf(consents: readonly Consent[]): string {
  return consents.map(({ by, name }) => name ?? by).join(' and ');
}

export function waitLine(wait: Wait | null): Line {
  switch (wait?.kind) {
    case 'paused':
      return ['It is on hold: ', person(wait.by), ' has paused restarts.'];
    case 'window':
      return ['It will wait for the next maintenance window: ', time(wait.opensAtMs), '.'];
    case 'alerts':
      return prose(`It is on hold while ${describeBlockers(wait.blockers)}.`);
    case 'slot':
      return ['It will wait its turn, behind ', code(wait.behind), '.'];
    default:
      return [];
  }
}

export function warningText(warning: Warning): Line {
  return prose(truncate(describeWarning(warning), MAX_WARNING_LENGTH));
}

/** A line for each reason, with the nodes that share it. */
export function exclusionLines(opening: string, exclusions: Exclusions): Line[] {
  return exclusions.map(({ reason, nodes, count }) => [
    opening,
    ...nodeList(nodes, MAX_FEW_NAMES_LENGTH, count),
    ': ',
    ...prose(reason),
  ]);
}

/** `nodes` are the first of `count`. */
export function nodeList(nodes: readonly string[], maxLength: number, count = nodes.length): Line {
  const all = nodes.map((node) => truncate(node, 60));
  const shown = all.slice(0, countWithin(all, maxLength)).map((node) => [code(node)]);
  const more = shown.length < count ? [` and ${formatCount(count - shown.length)} more`] : [];
  return [...joined(shown, ', '), ...more];
}

/** How many of the first texts fit, with a separator each. */
export function countWithin(texts: readonly string[], maxLength: number): number {
  let length = 0;
  return texts.filter((text) => (length += text.length + 2) <= maxLength).length;
}

/** A restart frees the memory and leaves the cause. */
export function willComeBack(diagnosis: ShownDiagnosis | null): boolean {
  return !!(diagnosis?.leak ?? diagnosis?.upgradeTo);
}

export function causeLine(diagnosis: ShownDiagnosis | null): Line | null {
  if (!diagnosis?.leak) return null;
  const { leak, upgradeTo, bug } = diagnosis;
  const cause = bug?.sentence ?? `Cause: ${leak.title}.`;
  // What is said of a bug that is known only by its version names the upgrade already.
  const remedy = upgradeTo ? !cause.includes(upgradeTo) && `Upgrade to ${upgradeTo}.` : leak.cure;
  return linked([cause, remedy].filter(Boolean).join(' '), bug);
}

/** The text, with its mention of the upstream report as a link. */
export function linked(text: string, bug: ShownDiagnosis['bug']): Line {
  const at = bug?.url ? text.indexOf(bug.reference) : -1;
  if (!bug?.url || at < 0) return prose(text);
  return [
    ...prose(text.slice(0, at)),
    link(bug.url, bug.reference),
    ...prose(text.slice(at + bug.reference.length)),
  ];
}
