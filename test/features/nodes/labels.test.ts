import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cluesIn, hostOf } from '../../../src/core/node/alert-labels.ts';
import { toNodeInfo } from '../../../src/core/node/node.ts';
import { isPastedAlert, labelSetsIn } from '../../../src/core/node/pasted-alert.ts';

const SEEDED = { seed: 16, numRuns: 300 };
const OWN = { node: ['machine', 'instance'], cluster: [] };
const namesIn = (labels) => cluesIn(labels, OWN).map(({ name }) => name);

const STATE_METRICS = {
  job: 'kube-state-metrics',
  instance: '10.0.9.9:8080',
  namespace: 'monitoring',
  pod: 'stack-kube-state-metrics-5d6c',
};
const BY_ANNOTATION = {
  job: 'kubernetes-service-endpoints',
  service: 'prometheus-kube-state-metrics',
  instance: '10.0.9.9:8080',
  node: 'its-own-node',
};

test.each([
  ['a condition', { ...STATE_METRICS, node: 'a' }, ['a']],
  ['a crash loop', { ...STATE_METRICS, namespace: 'shop', pod: 'cart-0' }, ['cart-0']],
  ['a whole cluster', STATE_METRICS, []],
  ['renamed labels', { ...STATE_METRICS, node: 'its-own', exported_node: 'a' }, ['a']],
  ['a renamed pod', { ...STATE_METRICS, node: 'its-own', exported_pod: 'cart-0' }, ['cart-0']],
  ['a pod, by annotation', { ...BY_ANNOTATION, pod: 'cart-0' }, ['cart-0']],
  ['a deployment, by annotation', { ...BY_ANNOTATION, deployment: 'cart' }, []],
  ['an autoscaler, by annotation', { ...BY_ANNOTATION, horizontalpodautoscaler: 'cart' }, []],
  ['an endpoint, by annotation', { ...BY_ANNOTATION, endpoint: 'cart' }, []],
  ['a quota', { ...STATE_METRICS, node: 'its-own', resourcequota: 'shop' }, []],
  ["the Operator's labels", { ...STATE_METRICS, endpoint: 'http', node: 'a' }, ['a']],
  ['a node, by annotation', { ...BY_ANNOTATION, machine: 'its-own', node: 'a' }, ['a']],
  ['a renamed label of its own', { machine: 'its-own', exported_machine: 'a' }, ['a']],
  ['`instance` as its own label', { instance: 'b:9100', node: 'a' }, ['a', 'b']],
  [
    'node-exporter',
    { job: 'node-exporter', instance: '10.0.3.7:9100', pod: 'stack-node-exporter-x' },
    ['10.0.3.7', 'stack-node-exporter-x'],
  ],
  ['a probe', { instance: 'https://a:10250/healthz', pod: 'blackbox-exporter-1' }, ['a']],
  ['a pushed series', { job: 'pushgateway', instance: '10.0.3.7:9091' }, []],
  ['cAdvisor', { job: 'kubelet', node: 'a', pod: 'redis-exporter-0' }, ['a', 'redis-exporter-0']],
  ["an installation's own label", { machine: 'A', node: 'b' }, ['a', 'b']],
])('the clues in %s', (_, labels, names) => expect(namesIn(labels)).toEqual(names));

test("a cloud's ids", () => {
  const idsOf = (providerID) => toNodeInfo({ spec: { providerID } }).instanceIds.slice(1);
  expect(idsOf('aws:///us-east-1a/i-0abc')).toEqual(['i-0abc']);
  expect(idsOf('azure:///x/virtualMachineScaleSets/aks-web-vmss/virtualMachines/3')).toEqual([
    'aks-web-vmss_3',
  ]);
  expect(idsOf(undefined)).toEqual([]);
});

describe('for any input', () => {
  const name = fc.stringMatching(/^[a-z][a-z0-9.-]{0,30}[a-z0-9]$/);
  const port = fc.integer({ min: 1, max: 65535 });

  test('a port, a scheme and a path come off a host', () => {
    const hosts = fc.oneof(
      name,
      fc.ipV4(),
      fc.ipV6().filter((ip) => ip.split(':').length > 2),
    );
    fc.assert(
      fc.property(hosts, port, (host, number) => {
        const written = `${host.includes(':') ? `[${host}]` : host}:${number}`;
        const forms = [host, written, `https://${written}/metrics`, written.toUpperCase()];
        expect(new Set(forms.map(hostOf))).toEqual(new Set([host]));
      }),
      SEEDED,
    );
  });

  test('labels are read however a tool writes them', () => {
    const styles = fc.constantFrom<(key: string, value: string) => string>(
      (key, value) => `${key}="${value}",`,
      (key, value) => ` - ${key} = ${value}\n`,
      (key, value) => `"${key}": "${value}",`,
      (key, value) => `• *${key}:* \`${value}\`\n`,
    );
    const labels = fc.record({ node: name, pod: name, namespace: name, job: name });
    fc.assert(
      fc.property(fc.array(labels, { minLength: 1, maxLength: 3 }), styles, (alerts, style) => {
        const pairs = alerts.flatMap((alert) => Object.entries({ severity: 'page', ...alert }));
        const text = pairs.map(([key, value]) => style(key, value)).join('');
        expect(labelSetsIn(text)).toEqual(alerts.map((alert) => ({ ...alert })));
        expect(isPastedAlert(text)).toBe(true);
      }),
      SEEDED,
    );
  });

  test('a list of names and addresses is no alert', () => {
    const numbered = fc.tuple(name, port).map(([stem, number]) => `${stem}-${number}`);
    const address = fc
      .tuple(fc.oneof(fc.ipV4(), fc.constant('host')), port)
      .map((p) => p.join(':'));
    fc.assert(
      fc.property(
        fc.array(fc.oneof(numbered, address)),
        (names) => !isPastedAlert(names.join(' ')),
      ),
      SEEDED,
    );
  });
});
