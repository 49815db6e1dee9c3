import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { listSnapshots } from '../../../src/features/analyze/files/snapshot-files.ts';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { reportForTerminal } from '../../../src/features/nodes/views/report-terminal.ts';
import { analyzeFiles } from '../../../src/features/analyze/analyze-files.ts';

test.each([
  ['pprof-top-text', /leak: pod-sync-context/],
  ['journal-dump', /leak: dbus-shutdown-manager(?![^]*kubelet-check capture)/],
  ['dump-excerpt', /^The nameless process may be leaking[^]*`prometheus\.[^]*part/],
  ['old-kubelet-dump', /^The kubelet may be leaking[^]*trackUsage` holds 528/],
  ['four-nodes', /^fir-a: [^]*RSS is 1.4 GiB[^]*Also in the input(\n.*fir-.*){3}/],
  ['three-profiles', /ash-2.pb.gz: the kubelet is leaking[^]*Also in the input/],
  ['ps-aux', /^containerd may be leaking; the kubelet is fine/],
  ['grafana-csv', /^containerd is leaking memory; the kubelet is fine/],
  ['archive', /leak: cri-stats-hang/],
  ['kube-proxy-metrics', /^kube-proxy may be leaking/],
  ['kube-proxy-heap', /^kube-proxy may be leaking/],
  ['huge-kubelet', /severity critical[^]*Save a profile.*restart the kubelet now/],
  ['growing-shims', /^cron-1: the container runtime is leaking memory; the kubelet is fine/],
  ['apiserver-heap', /^kube-apiserver is not judged/],
  ['containerd-exec-leak/after.txt.gz', /leak: containerd-websocket-exec[^]*v1.6.36[^]*v1.7.21/],
  ['containerd-exec-leak/before.txt.gz', /^containerd is healthy/],
])('%s gets its answer', async (name, answer) => {
  const files = await listSnapshots(fileURLToPath(new URL(`reports/${name}`, import.meta.url)));
  const { report } = await analyzeFiles(files, BUILT_IN_CATALOGUE);
  expect(reportForTerminal(report, (_, text) => text)).toMatch(answer);
});
