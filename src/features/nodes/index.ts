// What is known of each node, and the one way to learn more. It has no commands of its own.
import type { Services } from '../../platform/feature.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { Store } from '../../platform/store/store.ts';
import type { Log } from '../../platform/system/log.ts';
import { Checker } from './checker.ts';
import { HistoryService } from './history-service.ts';
import { LeakProfiles } from './leak-profiles.ts';
import { NodeRepository } from './node-repository.ts';
import { NODE_RECORDS } from './records/tables.ts';
import { Timeline } from './timeline.ts';

export interface Nodes {
  readonly nodes: NodeRepository;
  readonly timeline: Timeline;
  readonly leakProfiles: LeakProfiles;
}

export function openNodes(store: Store, log: Log): Nodes {
  const tables = openTables(store, NODE_RECORDS, log);
  const timeline = new Timeline(tables, log);
  const nodes = new NodeRepository(tables, timeline);
  return { nodes, timeline, leakProfiles: new LeakProfiles(tables) };
}

export interface NodesFeature extends Nodes {
  readonly checker: Checker;
  readonly history: HistoryService;
}

export function startNodes(services: Services): NodesFeature {
  const opened = openNodes(services.store, services.log);
  const parts = { ...services, ...opened };
  return { ...opened, checker: new Checker(parts), history: new HistoryService(parts) };
}

// What other features may use.
export { assess, type Assessment, type Probe, type ReportInput, reportInputOf } from './assess.ts';
export { Checker } from './checker.ts';
export { exitStatusOf } from './exit-status.ts';
export type { Condition } from './fail-on.ts';
export { HistoryService } from './history-service.ts';
export { LeakProfiles } from './leak-profiles.ts';
export { seek, type Sought } from './locate/departed.ts';
export {
  findPodHome,
  mergeSearches,
  NO_POD_RIGHT,
  type PodSearch,
  type RecallPod,
} from './locate/find-pod.ts';
export { followClues, ownLabelsOf, type SearchPods, subjectPodOf } from './locate/follow-clues.ts';
export { KINDS, locate, type Located } from './locate/locate.ts';
export { findCalled, type FoundNode, namesOf } from './locate/node-lists.ts';
export { type Resolution, resolveKey, resolveNode, searchNodes } from './locate/resolve-node.ts';
export { type Departed, NodeRepository, nodesInMemory } from './node-repository.ts';
export { type OutputFlags, printAssessment } from './print-assessment.ts';
export { fullProbe, metricsProbe, savedProbe } from './probes.ts';
export {
  PROFILES_KEPT_MS,
  profilesKind,
  type SavedProfile,
  toSavedProfile,
} from './records/profiles.ts';
export { NODE_RECORDS } from './records/tables.ts';
export {
  type CauseGroup,
  groupByCause,
  isLeaking,
  type Leaking,
  presumed,
} from './rules/causes.ts';
export { EPISODES_KEPT_MS, latestOf, worstOf } from './rules/episodes.ts';
export { trackedAt } from './rules/forget-future.ts';
export type { Inspection } from './rules/inspections.ts';
export { isShrinking } from './rules/last-room.ts';
export { leakingOn, type LeakingProcess, leakingProcesses } from './rules/leaking-processes.ts';
export { latestReport, withPending } from './rules/node-history.ts';
export { type Doubts, doubtsOf, isCauseFixed, outlooksFrom, outlooksOf } from './rules/outlooks.ts';
export { placedIncidents } from './rules/placed-incidents.ts';
export {
  briefsOf,
  type NodeReading,
  type Roster,
  type TrackedNode,
  trackedOf,
  unreached,
} from './rules/tracked-node.ts';
export { checkOnce, findNode, type Terminal } from './terminal.ts';
export { Timeline } from './timeline.ts';
export { causeLines, headlineOf, nodeName, sentence, versionName } from './views/cause.ts';
export { choiceView, explainResolution, pickerOptions } from './views/choices.ts';
export { csvOf, toCsv } from './views/csv.ts';
export { detailsView } from './views/details.ts';
export type { DrawnVerdict } from './views/report-files.ts';
export { type WriteUp, writeUpMarkdown } from './views/report-markdown.ts';
export { rollCallView, whyNotChecked } from './views/roll-call.ts';
export { sectionBlocks } from './views/slack-sections.ts';
export {
  departedText,
  departedView,
  inspectButton,
  pastView,
  summaryView,
} from './views/summary.ts';
export { troubleLines } from './views/trouble.ts';
