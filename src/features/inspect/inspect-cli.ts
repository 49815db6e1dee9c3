import {
  assess,
  findNode,
  fullProbe,
  nodesInMemory,
  type OutputFlags,
  printAssessment,
  type Terminal,
} from '../nodes/index.ts';
import { lookInside, requireInspectable } from './inspection-pod.ts';
import { inspectionSection } from './views/inspection.ts';

export async function inspect(
  { clusters, catalogue, clock }: Terminal,
  typed: string,
  flags: OutputFlags,
): Promise<number> {
  const { found } = await findNode(clusters, typed);
  const { cluster } = found;
  const node = await requireInspectable(found);
  // So that the pod is deleted even then.
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const inspection = await lookInside(cluster, node.name, clock, interruption.signal);
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt);

  const repository = nodesInMemory();
  const probe = fullProbe({ cluster, node }, clock);
  await repository.noteInspection(probe.target, probe.uid, inspection);
  const assessment = await assess({ catalogue, repository }, probe);
  return printAssessment(catalogue, assessment, flags, {
    json: { inspection: inspection.host },
    sections: [inspectionSection(inspection, null)],
  });
}
