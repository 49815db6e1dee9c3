import type { Services } from '../../platform/feature.ts';
import type { NodesFeature } from '../nodes/index.ts';
import type { SweepFeature } from '../sweep/index.ts';
import type { ApprovalsOf } from './approvals.ts';

/** What the services and messages that span all clusters are given. */
export interface RestartsParts extends Services, Pick<NodesFeature, 'nodes' | 'checker'> {
  readonly views: SweepFeature['views'];
  readonly approvalsOf: ApprovalsOf;
  /** Names this bot among others that serve the same cluster. */
  readonly installation: () => Promise<string>;
}
