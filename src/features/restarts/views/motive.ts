import type { Motive, Restarted } from '../rules/restart-request.ts';
import { type Line, prose } from '../../../platform/slack/views/blocks.ts';

/** A restart frees the memory and leaves the cause, so its message keeps the diagnosis. */

export function willComeBack(motive: Motive | null | undefined): boolean {
  return !!(motive?.leak ?? motive?.upgradeTo);
}

export function restartedMark(outcome: Restarted, motive: Motive | null | undefined): string {
  if (outcome.unreadyPods.length > 0) return '⚠️';
  return willComeBack(motive) ? '🟡' : '✅';
}

export function causeLine(motive: Motive | null | undefined): Line | null {
  if (!motive?.leak) return null;
  const { title, cure } = motive.leak;
  const remedy = motive.upgradeTo ? `Upgrade to ${motive.upgradeTo}.` : cure;
  return prose([`Cause: ${title}.`, remedy].filter(Boolean).join(' '));
}
