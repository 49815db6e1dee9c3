import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { badSetting } from '../../core/node/problem.ts';
import { readCaFile } from '../system/setting-file.ts';
import { KubeConfig } from './client-library.ts';
import { readKubeconfigFile } from './kubeconfig-file.ts';

const IN_CLUSTER = 'in-cluster';
const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/**
 * Finds a context as kubectl does. The library's own search would end at localhost:8080, fail on a
 * name that two files share, and let the last file's current context win over the first's.
 */
export function loadKubeConfig(
  paths: string | null,
  context: string | null,
): { readonly kubeConfig: KubeConfig; readonly context: string } {
  const files = (paths ?? join(homedir(), '.kube', 'config')).split(delimiter).filter(existsSync);
  const kubeConfig = mergeFiles(files);
  const names = kubeConfig.contexts.map(({ name }) => name);
  const fallback = paths === null && files.length === 0 ? IN_CLUSTER : kubeConfig.currentContext;
  const wanted = context ?? fallback;
  if (names.includes(wanted)) {
    kubeConfig.setCurrentContext(wanted);
  } else if (wanted === IN_CLUSTER && existsSync(SERVICE_ACCOUNT_TOKEN)) {
    kubeConfig.loadFromCluster();
  } else if (files.length === 0) {
    throw badSetting(
      `There is no kubeconfig at ${paths ?? '~/.kube/config'}.`,
      'Point KUBECONFIG or `--kubeconfig` at one. `kubelet-check demo` needs none.',
    );
  } else {
    throw badSetting(
      wanted
        ? `The kubeconfig has no context \`${wanted}\`.`
        : 'The kubeconfig has no current context.',
      `Name one in CLUSTERS or with \`--context\`. It has: ${names.join(', ') || 'none'}.`,
    );
  }
  if (!kubeConfig.getCurrentCluster()) {
    throw badSetting(`The context \`${wanted}\` names no known cluster.`, 'Mend the kubeconfig.');
  }
  return { kubeConfig, context: wanted };
}

/** The current cluster's CA, as PEM. */
export function caOf(kubeConfig: KubeConfig): string | undefined {
  const { caFile = null, caData } = { ...kubeConfig.getCurrentCluster() };
  return caData ? atob(caData) : readCaFile("The kubeconfig's `certificate-authority`", caFile);
}

function mergeFiles(files: readonly string[]): KubeConfig {
  const parts = files.map(readKubeconfigFile);
  const merged = new KubeConfig();
  merged.loadFromOptions({
    // The library takes a plain `http://` server, such as `kubectl proxy`, only with this flag.
    clusters: parts
      .flatMap((part) => part.clusters)
      .map((entry) =>
        entry.server.startsWith('http:') ? { ...entry, skipTLSVerify: true } : entry,
      ),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.find((part) => part.currentContext)?.currentContext ?? '',
  });
  return merged;
}
