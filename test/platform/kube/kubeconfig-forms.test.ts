import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { Api } from '../../../src/platform/kube/api.ts';
import { KubeConfig } from '../../../src/platform/kube/client-library.ts';
import { loadKubeConfig } from '../../../src/platform/kube/kubeconfig.ts';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-forms-'));
const write = (name: string, text: string) =>
  writeFileSync(join(folder, name), text, { mode: 0o700 });

function certify(name: string, issuer: string | null, extension: string) {
  const key = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
  const signer = issuer ? ` -CA ${issuer}.pem -CAkey ${issuer}.key` : '';
  const line = `${key}${signer} -addext ${extension} -out ${name}.pem -keyout ${name}.key`;
  execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
}
certify('root', null, 'keyUsage=keyCertSign');
certify('intermediate', 'root', 'keyUsage=keyCertSign');
certify('server', 'intermediate', 'subjectAltName=IP:127.0.0.1');

/** Answers with the request's headers. */
const server = createServer(
  { cert: readFileSync(join(folder, 'server.pem')), key: readFileSync(join(folder, 'server.key')) },
  ({ headersDistinct: headers }, response) =>
    response
      .writeHead(headers.authorization?.[0] === 'Bearer revoked' ? 401 : 200)
      .end(JSON.stringify(headers)),
);
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

/** Every one has an intermediate CA, an unfinished context, and an empty file before it. */
function ask(user: object, cluster = {}) {
  const address = { server: `https://127.0.0.1:${server.address().port}` };
  const config = {
    'current-context': 'c',
    contexts: [
      { name: 'unfinished', context: { cluster: '', user: '' } },
      { name: 'c', context: { cluster: 'c', user: 'u' } },
    ],
    clusters: [
      {
        name: 'c',
        cluster: { ...address, 'certificate-authority': 'intermediate.pem', ...cluster },
      },
    ],
    users: [{ name: 'u', user }],
  };
  write('empty', '');
  write('config', JSON.stringify(config));
  const paths = ['empty', 'config'].map((name) => join(folder, name)).join(delimiter);
  const api = new Api(loadKubeConfig(paths, null).kubeConfig, 30_000);
  onTestFinished(() => api.close());
  return api.json({ path: '/' });
}

function plugin(token: string) {
  mkdirSync(join(folder, 'bin'), { recursive: true });
  const status = `{ token: ${token}, expirationTimestamp: '2999-01-01T00:00:00Z' }`;
  write('bin/login', `#!${process.execPath}\nconsole.log(JSON.stringify({ status: ${status} }))`);
  return { apiVersion: 'client.authentication.k8s.io/v1', command: './bin/login' };
}

test("YAML's merge keys", () => {
  const lines = [
    'current-context: c',
    'contexts: [{ name: c, context: { cluster: c } }]',
    'clusters:',
    '  - { name: first, cluster: &shared { server: "https://127.0.0.1:1" } }',
    '  - { name: c, cluster: { <<: *shared } }',
  ];
  write('merged', lines.join('\n'));
  const { kubeConfig } = loadKubeConfig(join(folder, 'merged'), null);
  expect(kubeConfig.getCurrentCluster()?.server).toBe('https://127.0.0.1:1');
});

test('a token file beside the kubeconfig, with the line break that `echo` leaves', async () => {
  write('token', 'from-a-file\n');
  expect(await ask({ tokenFile: 'token' })).toMatchObject({
    authorization: ['Bearer from-a-file'],
  });
});

test('a user and groups to act as', async () => {
  expect(await ask({ token: 't', as: 'oncall', 'as-groups': ['sre', 'readers'] })).toMatchObject({
    'impersonate-user': ['oncall'],
    'impersonate-group': ['sre', 'readers'],
  });
});

test('a plugin beside the kubeconfig, which reads KUBERNETES_EXEC_INFO', async () => {
  const exec = { ...plugin('process.env.KUBERNETES_EXEC_INFO'), provideClusterInfo: true };
  const { authorization } = await ask({ exec });
  expect(JSON.parse(authorization[0].replace('Bearer ', ''))).toMatchObject({
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: { server: expect.stringContaining('127.0.0.1') } },
  });
});

test("a plugin's token that is revoked before it expires", async () => {
  const runs = JSON.stringify(join(folder, 'runs'));
  const exec = plugin(
    `(fs => (fs.appendFileSync(${runs}, 'x'), fs.statSync(${runs}).size > 1 ? 'fresh' : 'revoked'))(require('fs'))`,
  );
  expect(await ask({ exec })).toMatchObject({ authorization: ['Bearer fresh'] });
});

test('a SOCKS proxy in front of a server with an IP address, whose name is still checked', async () => {
  const proxy = createTcpServer(async (client) => {
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    await once(client, 'data');
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    const upstream = connect(server.address().port, '127.0.0.1');
    for (const socket of [client, upstream]) socket.on('error', () => socket.destroy());
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const through = { 'proxy-url': `socks5://127.0.0.1:${proxy.address().port}` };
  expect(await ask({ token: 't' }, through)).toMatchObject({ authorization: ['Bearer t'] });
  await expect(ask({ token: 't' }, { ...through, server: 'https://127.0.0.2' })).rejects.toThrow(
    /does not match/,
  );
});

test('the tests run the client library as it is built', async () => {
  const built = await import('../../../dist/platform/kube/client-library.js');
  expect(KubeConfig).toBe(built.KubeConfig);
});
