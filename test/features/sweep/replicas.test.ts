import { fork } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import {
  CHANNEL,
  SECOND_CHANNEL,
  startSlackStandIn,
  textOf,
} from '../../../src/demo/slack/stand-in.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { STORE_KINDS, storedValue, testBackend } from '../../support/stores.ts';

/** A dead replica's leases take up to 25 s to pass on. */
const PATIENT = { timeout: 2 * MINUTE_MS, interval: 200 };

async function setUp() {
  const slack = await startSlackStandIn();
  const cluster = await startFaultyCluster({ nodes: [{ name: 'node-1' }] });
  onTestFinished(() => Promise.all([slack.close(), cluster.close()]).then(() => {}));
  const backend = await testBackend('redis');
  const store = await backend.open();
  const folder = backend.env.DATA_DIR;
  function write(name: string, text: string) {
    writeFileSync(join(folder, 'next'), text);
    renameSync(join(folder, 'next'), join(folder, name));
  }
  const digest = { channel: CHANNEL, schedule: 'daily 02:30 Europe/Berlin', selector: '!absent' };
  write('config.yaml', JSON.stringify({ digests: [digest] }));
  const env = {
    ...slack.env,
    ...backend.env,
    PORT: '0',
    KUBECONFIG: cluster.kubeconfig,
    CONFIG_FILE: join(folder, 'config.yaml'),
    SWEEP_INTERVAL: '1s',
    ALERT_CHANNEL: SECOND_CHANNEL,
    ALERT_MIN_SEVERITY: 'low',
  };
  const stored = async (kind: string, id: string) =>
    (await storedValue(store, `${kind}:${id}`))?.[0];
  const saidIn = (id: string) =>
    slack.messages.filter(({ channel, files }) => channel === id && files.length === 0).map(textOf);
  return {
    slack,
    cluster,
    redis: backend.redis!,
    alerts: () => saidIn(SECOND_CHANNEL),
    digests: () => saidIn(CHANNEL),
    setTime: (iso: string) => write('offset', `${Date.parse(iso) - Date.now()}`),
    /** The next replica to ask the cluster for such a path is killed. */
    killAt: (path: string) => write('trap', path),
    untilDigestIsDue: (iso: string) =>
      expect
        .poll(() => stored('digests', 'all'), PATIENT)
        .toMatchObject({ dueAtMs: Date.parse(iso) }),
    untilIncidentIs: (state: string) =>
      expect
        .poll(() => stored('incidents', `replay/${SECOND_CHANNEL}`), PATIENT)
        .toMatchObject({ state }),
    startReplica: async () => {
      const child = fork(new URL('replica.mjs', import.meta.url), [folder], { env, execArgv: [] });
      onTestFinished(() => void child.kill('SIGKILL'));
      expect(await Promise.race([once(child, 'message'), once(child, 'exit')])).toContain('ready');
      return child;
    },
  };
}

it.skipIf(!STORE_KINDS.includes('redis'))(
  'three replicas post each alert and digest once, through kills, outages and daylight saving',
  { timeout: 6 * MINUTE_MS },
  async () => {
    const { slack, cluster, redis, alerts, digests, setTime, killAt, ...rig } = await setUp();
    const { startReplica, untilDigestIsDue, untilIncidentIs } = rig;
    setTime('2037-03-28T12:00Z');
    const replicas = await Promise.all([startReplica(), startReplica(), startReplica()]);
    const alive = () => replicas.filter(({ signalCode }) => signalCode === null);

    // One dies in the sweep that finds the leak.
    killAt('leaky/proxy/debug/pprof/heap');
    cluster.addNode({ name: 'leaky', recording: 'context-leak', version: 'v1.36.1' });
    await untilIncidentIs('open');
    expect([alive().length, alerts().length]).toEqual([2, 1]);
    replicas.push(await startReplica());

    // Another dies composing the digest of the night that has no 02:30.
    await untilDigestIsDue('2037-03-29T01:30Z');
    killAt('labelSelector');
    setTime('2037-03-29T01:30Z');
    await untilDigestIsDue('2037-03-30T00:30Z');
    expect([alive().length, digests().length]).toEqual([2, 1]);

    // Redis dies as Slack takes a message, so that it cannot be recorded until Redis is back.
    async function withOutageAtNextMessage(cause: () => void) {
      const count = slack.messages.length;
      let outage: Promise<void> | undefined;
      slack.onChange(
        () => void (outage ??= slack.messages.length > count ? redis.kill() : undefined),
      );
      cause();
      await expect.poll(() => outage !== undefined, PATIENT).toBe(true);
      await outage;
      await redis.restart();
    }
    const restarted = { recording: 'context-leak-restarted', processStartMs: Date.now() } as const;
    await withOutageAtNextMessage(() => cluster.changeNode('leaky', restarted));
    await untilIncidentIs('mitigated');

    // Seven months of missed digests are one, and so is the night with two 02:30s.
    await withOutageAtNextMessage(() => setTime('2037-10-24T12:00Z'));
    await untilDigestIsDue('2037-10-25T00:30Z');
    setTime('2037-10-25T01:10Z');
    await untilDigestIsDue('2037-10-26T01:30Z');

    const stopping = alive().map((replica) => once(replica, 'exit'));
    for (const replica of alive()) replica.kill('SIGTERM');
    expect(await Promise.all(stopping)).toEqual([
      [0, null],
      [0, null],
    ]);
    expect(alerts()).toEqual([
      expect.stringMatching(/has a leak/),
      expect.stringMatching(/Mitigated/),
    ]);
    expect(digests()).toEqual([
      expect.stringMatching(/1 leaking/),
      expect.stringMatching(/leaky restarted, so the leak may return/),
      expect.not.stringMatching(/leaking|Since the last digest/),
    ]);
  },
);
