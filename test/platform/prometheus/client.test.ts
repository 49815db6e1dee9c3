import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type IncomingHttpHeaders, type RequestListener, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { PrometheusClient } from '../../../src/platform/prometheus/client.ts';
import { problemOf } from '../../../src/core/node/problem.ts';
import { freePort } from '../../support/free-port.ts';
import { loopbackCertificate } from '../../support/loopback-certificate.ts';
import { HAS_PROMETHEUS, startPrometheus } from '../../support/prometheus.ts';
import { NOW_MS, configFor, sourceFor } from './fixtures.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-client-'));
afterAll(() => rmSync(folder, { recursive: true }));

function fileOf(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const ask = (url: string, env = {}, query = 'vector(7)') =>
  new PrometheusClient(configFor(url, env))
    .instant(query, NOW_MS)
    .then(([{ points }]) => points[0][1], problemOf);

/** What stands in front of a Prometheus: an authenticating proxy, or Mimir's gateway. */
async function gateway(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.skipIf(!HAS_PROMETHEUS)('reaches a server by its prefix, CA and password', async () => {
  const { certFile, keyFile } = loopbackCertificate(folder);
  const web = {
    tls_server_config: { cert_file: certFile, key_file: keyFile },
    // bcrypt of the password below.
    basic_auth_users: { bot: '$2b$04$oK9d0FnqBPTif6Sm44frFuwbChVbPkmohs.7YZoTb7gwZ6ubH4KHC' },
  };
  const prometheus = await startPrometheus({
    args: [
      `--web.config.file=${fileOf('web.yml', JSON.stringify(web))}`,
      '--web.external-url=https://127.0.0.1/prom',
    ],
  });
  onTestFinished(prometheus.stop);
  const url = `${prometheus.url.replace('http', 'https')}/prom/`;
  const ca = { PROMETHEUS_CA_FILE: certFile };
  const all = { ...ca, PROMETHEUS_USERNAME: 'bot', PROMETHEUS_PASSWORD: 'p@ss/word' };

  expect(await ask(url, all)).toBe('7');
  expect(await ask(`${url}api/v1`, all)).toBe('7');
  expect(await ask(url.replace('//', '//bot:p%40ss%2Fword@'), ca)).toBe('7');
  expect(await ask(url)).toMatchObject({ next: expect.stringContaining('PROMETHEUS_CA_FILE') });
  expect(await ask(url.replace('/prom', ''), all)).toMatchObject({ code: 'prometheus-not-found' });
  expect(await ask(url, all, 'vector(')).toMatchObject({
    code: 'prometheus-refused',
    cause: expect.stringContaining('parse error'),
  });
  const denied = await ask(url.replace('//', '//bot:hunter2@'), ca);
  expect(denied).toMatchObject({ code: 'prometheus-denied' });
  expect(JSON.stringify(denied)).not.toContain('hunter2');
});

test('sends the tenant, and the token that its file holds now', async () => {
  const seen: IncomingHttpHeaders[] = [];
  const url = await gateway((request, response) => {
    seen.push(request.headers);
    response.end('{"data":{"result":[]}}');
  });
  const env = { PROMETHEUS_TOKEN_FILE: fileOf('token', 'one\n'), PROMETHEUS_TENANT: 'team-a' };
  const client = new PrometheusClient(configFor(url, env));
  await client.instant('up', NOW_MS);
  fileOf('token', 'two\n');
  await client.instant('up', NOW_MS);
  await new PrometheusClient(configFor(url, { PROMETHEUS_TOKEN: 'three' })).instant('up', NOW_MS);
  expect(seen.map((headers) => [headers.authorization, headers['x-scope-orgid']])).toEqual([
    ['Bearer one', 'team-a'],
    ['Bearer two', 'team-a'],
    ['Bearer three', undefined],
  ]);
});

describe('says what is wrong', () => {
  test.each([
    [200, '<html>Sign in</html>', 'not as Prometheus'],
    [302, '', 'not as Prometheus'],
    [401, 'no org id\n', 'answered 401: no org id.'],
    [502, '<html>Bad Gateway</html>', 'answered 502.'],
  ])('with an answer of %i', async (status, body, words) => {
    const url = await gateway((_, response) => response.writeHead(status).end(body));
    expect(await ask(url)).toMatchObject({ cause: expect.stringContaining(words) });
  });

  test('with a server that is down or silent', async () => {
    expect(await ask(`http://127.0.0.1:${await freePort()}`)).toMatchObject({
      code: 'prometheus-unreachable',
      cause: expect.stringContaining('ECONNREFUSED'),
    });
    expect(await ask(await gateway(() => {}), { KUBELET_TIMEOUT: '1s' })).toMatchObject({
      cause: expect.stringContaining('did not answer'),
    });
  });

  test.each([
    [{ PROMETHEUS_SELECTOR: 'job=kubelet' }, 'not a list of label matchers'],
    [{ PROMETHEUS_SELECTOR: 'job="a"} or up{' }, 'not a list of label matchers'],
    [{ PROMETHEUS_CA_FILE: join(folder, 'none') }, 'PROMETHEUS_CA_FILE cannot be read'],
    [{ PROMETHEUS_TOKEN: 't', PROMETHEUS_USERNAME: 'u' }, 'More than one way'],
  ])('with %o, at the start', (env, words) => {
    expect(() => sourceFor('https://127.0.0.1', env)).toThrow(words);
  });
});
