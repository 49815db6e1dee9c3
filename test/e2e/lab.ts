import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parse } from 'yaml';

const SCRIPT = fileURLToPath(new URL('../lab/cluster', import.meta.url));

export const LAB_IMAGE = 'lab.local/busybox:1';
export const RESTART_NAMESPACE = 'e2e-restarts';

/** setup.ts sets LAB_NAME, unless it was given to name a lab that is already up. */
export const labKubeconfig = () => join(tmpdir(), process.env.LAB_NAME!, 'admin.kubeconfig');

export const adminKubeconfig = () => parse(readFileSync(labKubeconfig(), 'utf8'));

/** With kube-prometheus-stack's labels. The only way into the lab is its API server. */
export function kubeletScrape(node: string, path: string, interval: string) {
  const pki = join(dirname(labKubeconfig()), 'pki');
  const target = new URL(adminKubeconfig().clusters[0].cluster.server).host;
  return {
    job_name: path,
    scrape_interval: interval,
    scheme: 'https',
    metrics_path: `/api/v1/nodes/${node}/proxy${path}`,
    tls_config: {
      ca_file: join(pki, 'ca.crt'),
      cert_file: join(pki, 'admin.crt'),
      key_file: join(pki, 'admin.key'),
    },
    static_configs: [{ targets: [target], labels: { job: 'kubelet', metrics_path: path, node } }],
  };
}

/** Runs test/lab/cluster and returns what it printed. */
export async function lab(args: string[], { input = '', env = {} } = {}) {
  const running = promisify(execFile)(SCRIPT, args, {
    env: { ...process.env, ...env },
    maxBuffer: 2 ** 26,
  });
  running.child.stdin!.on('error', () => undefined).end(input);
  return (await running).stdout.trim();
}

export const kubectl = (...args: string[]) => lab(['kubectl', ...args]);
export const onNode = (node: string, script: string) => lab(['exec', node, 'sh', '-c', script]);

export const apply = (...items: object[]) =>
  lab(['kubectl', 'apply', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });

export const namespace = (name: string) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name },
});

export const sleeper = (name: string, nodeName: string, spec = {}, container = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace: 'default', labels: { e2e: name.replace(/-\d+$/, '') } },
  spec: {
    nodeName,
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'main', image: LAB_IMAGE, ...container }],
    ...spec,
  },
});

/** Counted from the kubelet's own log on the node, so it owes nothing to the bot. */
export async function kubeletStarts(node: string) {
  return Number(await onNode(node, `grep -c '"Kubelet version"' /var/log/kubelet.log`));
}

export const restartPods = () => kubectl('get', 'pods', '-n', RESTART_NAMESPACE, '-o', 'name');
