import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadConfig, requireSlackTokens, secretsOf } from '../../../src/platform/config/config.ts';

function withFile(content, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'config.yaml'), content);
  return loadConfig({ ...env, CONFIG_FILE: join(folder, 'config.yaml') });
}

/** Bot-wide settings together with those of the first cluster. */
function read(env) {
  const config = loadConfig(env);
  return { ...config, ...config.clusters[0] };
}

describe('the environment', () => {
  test('when empty, gives one cluster with restarts off, on loopback', () => {
    expect(read({})).toMatchObject({ name: null, RESTART_APPROVERS: [], HOST: '127.0.0.1' });
  });

  test('is unchanged by any line of .env.example', () => {
    const lines = readFileSync('.env.example', 'utf8').matchAll(/^#?([A-Z_]+)=(.*)$/gm);
    const env = Object.fromEntries([...lines].map((match) => match.slice(1)));
    expect(env.SWEEP_INTERVAL).toBe('5m');
    expect(loadConfig(env)).toEqual(loadConfig({}));
  });

  test.each([
    ['SLACK_BOT_TOKEN', 'xoxb-1\n', 'xoxb-1'],
    ['SWEEP_INTERVAL', '"1h 30m"\r', 5_400_000],
    ['SWEEP_INTERVAL', '0', 0],
    ['SWEEP_INTERVAL', '', 300_000],
    ['SHARE_PROFILES', 'No', false],
    ['LOG_LEVEL', 'DEBUG', 'debug'],
    ['RESTART_APPROVERS', 'U01A, S02B;\u00a0W03C,', ['U01A', 'S02B', 'W03C']],
    ['RESTART_MIN_READY', '50 %', 0.5],
    ['PROMETHEUS_SELECTOR', 'job="a",b="c"', 'job="a",b="c"'],
    ['PROMETHEUS_SELECTOR', '"a.b"="c"', '"a.b"="c"'],
    ['DIGEST_TIMEZONE', 'europe/berlin', 'Europe/Berlin'],
  ])('%s=%j reads as %j', (name, text, value) => {
    expect(read({ [name]: text })[name]).toEqual(value);
  });

  test.each([
    [{ SWEEP_INTERVAL: '300' }, 'with its unit'],
    [{ SWEEP_INTERVAL: '30d' }, 'expected 1 s to'],
    [{ RESTART_TIMEOUT: '0' }, 'expected 1 s to'],
    [{ PORT: 'tcp://10.0.0.1:3000' }, 'whole number'],
    [{ RESTART_MIN_READY: '0.8' }, 'such as 80%'],
    [{ RESTART_APPROVERS: '@approver' }, 'not names'],
    [{ RESTART_UNIT: '--now' }, 'systemd unit'],
    [{ ALERT_CHANNEL: '#alerts' }, 'not its name'],
    [{ REDIS_URL: 'redis:6379' }, 'redis://'],
    [{ KUBELET_ACCESS: 'none' }, 'PROMETHEUS_URL is not set'],
    [{ CLUSTERS: 'a=x,a=y' }, 'twice'],
    [{ CLUSTERS: 'arn:aws:eks:eu:1:cluster/a' }, 'alias=context'],
    [{ CLUSTERS: 'a=' }, 'no context'],
  ])('refuses %j', (env, words) => {
    expect(() => loadConfig(env)).toThrow(words);
  });

  test('reports every bad value at once, and repeats no secret', () => {
    const env = { SLACK_APP_TOKEN: 'hunter2', PORT: 'xoxb-hunter2', LOG_LEVEL: 'x' };
    expect(() => loadConfig(env)).toThrow(/SLACK_APP_TOKEN is[^]*PORT is[^]*LOG_LEVEL is/);
    expect(() => loadConfig(env)).toThrow(/^(?![^]*hunter2)/);
  });

  test('names clusters by alias or by context', () => {
    const { clusters } = loadConfig({ CLUSTERS: 'eu = arn:aws:eks:eu:1:cluster/a, staging' });
    expect(clusters).toMatchObject([
      { name: 'eu', context: 'arn:aws:eks:eu:1:cluster/a' },
      { name: 'staging', context: 'staging' },
    ]);
  });

  test('serving needs a bot token, and an app token or a signing secret', () => {
    const check = (env) => () => requireSlackTokens(loadConfig(env));
    expect(check({})).toThrow('SLACK_BOT_TOKEN is not set');
    expect(check({ SLACK_BOT_TOKEN: 'xoxb-1' })).toThrow('Neither');
    expect(check({ SLACK_BOT_TOKEN: 'xoxb-1', SLACK_SIGNING_SECRET: 's' })).not.toThrow();
  });
});

describe('the config file', () => {
  const example = /```yaml\n(.*?)```/s.exec(readFileSync('docs/settings.md', 'utf8'))[1];

  test.each([
    ['as it is', example],
    ['saved on Windows', `\ufeff${example.replaceAll('\n', '\r\n')}`],
    ['as UTF-16', Buffer.from(`\ufeff${example}`, 'utf16le')],
  ])("reads the manual's example %s", (_, content) => {
    const config = withFile(content, { RESTART_APPROVERS: 'U01A', RESTART_DAILY_CAP: '5' });
    expect(config.clusters).toMatchObject([
      { name: 'prod-eu', RESTART_APPROVERS: ['S0123456789'], RESTART_SECOND_APPROVER: true },
      { name: 'staging', context: 'staging', RESTART_APPROVERS: [], RESTART_DAILY_CAP: 5 },
    ]);
    expect(config.clusters[0].RESTART_WINDOWS).toHaveLength(2);
    expect(config.channels.get('C0987654321')).toEqual(['prod-eu', 'staging']);
    expect(config.digests).toMatchObject([{ timezone: 'Europe/Berlin', changesOnly: true }]);
  });

  test('keeps names as typed, and takes a cluster with nothing under it', () => {
    const { clusters } = withFile('clusters:\n  no:\n  1.10: null\n  a: ~\ndigests:', {
      CLUSTERS: 'a=in-cluster',
    });
    expect(clusters.map(({ name, context }) => `${name}=${context}`)).toEqual([
      'a=in-cluster',
      'no=no',
      '1.10=1.10',
    ]);
  });

  test("reads a channel's clusters from a line with commas", () => {
    const { channels } = withFile('channels:\n  C01A: a, b\n  C02B:');
    expect(Object.fromEntries(channels)).toEqual({ C01A: ['a', 'b'], C02B: [] });
  });

  test.each([
    ['\n', 'is empty'],
    ['cluster: {}', 'cluster'],
    ['clusters: {a: {RESTART_APROVERS: U01A}}', 'RESTART_APROVERS'],
    ['clusters: {a: {RESTART_COOLDOWN: 5}}', 'RESTART_COOLDOWN of cluster a'],
    ['clusters:\n  a:\n    RESTART_SECOND_APPROVER:', 'has no value'],
    ['clusters:\n  a: {}\n  a: {}', 'line 3'],
    ['clusters:\n\ta: {}', 'line 2'],
    ['channels: {alerts: [a]}', 'not its name'],
    ['digests: [{channel: C01A}]', 'schedule'],
  ])('refuses %j', (content, words) => {
    expect(() => withFile(content)).toThrow(words);
  });

  test('a syntax error does not quote the line', () => {
    const broken = 'clusters:\n  a:\n    PROMETHEUS_PASSWORD: hunter2: x';
    expect(() => withFile(broken)).toThrow(/^(?![^]*hunter2).*line 3/);
  });

  test('its secrets are kept from the log too', () => {
    const config = withFile('clusters: {a: {PROMETHEUS_TOKEN: one}}', {
      REDIS_URL: 'redis://:two@host',
    });
    expect(secretsOf(config)).toEqual(['two', 'one']);
  });
});
