import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadCatalogue } from '../../../src/platform/files/known-leaks-file.ts';
import { loadKubeConfig } from '../../../src/platform/kube/kubeconfig.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { environmentFor } from '../../../src/platform/config/environment.ts';
import { testCluster } from '../../support/fleet.ts';

test.each([
  ['UTF-8 with a byte order mark', (text: string) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16, little-endian', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16, big-endian', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('every file that people save is read as %s', async (_, encode) => {
  const folder = mkdtempSync(join(tmpdir(), 'encodings-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const saved = (name: string, text: string) => {
    writeFileSync(join(folder, name), encode(text.replaceAll('\n', '\r\n')));
    return join(folder, name);
  };

  const CONFIG_FILE = saved('config.yaml', 'clusters:\n  prod:\n');
  const envFile = saved('.env', `SWEEP_MAX_PROFILES=7\nCONFIG_FILE=${CONFIG_FILE}\n`);
  expect(loadConfig(environmentFor({ envFile }))).toMatchObject({
    SWEEP_MAX_PROFILES: 7,
    clusters: [{ name: 'prod' }],
  });

  const leaks = saved('leaks.yaml', '- id: ours\n  title: é\n  versions: [{ fixed: v1.2.3 }]\n');
  expect((await loadCatalogue(leaks)).at(-1)).toMatchObject({ id: 'ours', title: 'é' });

  const { kubeconfig } = await testCluster('prod', []);
  const copy = saved('kubeconfig', readFileSync(kubeconfig, 'utf8'));
  expect(loadKubeConfig(copy, null).context).toBe('prod');
});
