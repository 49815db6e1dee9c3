import type { ReplayCluster } from './cluster/replay-cluster.ts';

const NODE = 'node-6';

/** Sends the bot what Alertmanager would: first that an alert fires, next that it has resolved. */
export class DemoAlertmanager {
  readonly #url: string;
  readonly #token: string;
  readonly #instance: string;
  #startsAt: string | null = null;

  constructor(replay: ReplayCluster, bot: { readonly port: number; readonly token: string }) {
    this.#url = `http://127.0.0.1:${bot.port}/webhooks/alertmanager`;
    this.#token = bot.token;
    this.#instance = `${replay.state.nodes.get(NODE)?.address}:9100`;
  }

  get isFiring(): boolean {
    return this.#startsAt !== null;
  }

  async toggle(): Promise<void> {
    const now = new Date().toISOString();
    const alert = {
      status: this.isFiring ? 'resolved' : 'firing',
      labels: {
        alertname: 'NodeMemoryHighUtilization',
        job: 'node-exporter',
        instance: this.#instance,
      },
      annotations: { summary: `Memory is filling up at ${this.#instance}.` },
      startsAt: this.#startsAt ?? now,
      endsAt: this.isFiring ? now : undefined,
    };
    this.#startsAt = this.isFiring ? null : now;
    const response = await fetch(this.#url, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.#token}` },
      body: JSON.stringify({ version: '4', alerts: [alert] }),
    });
    if (!response.ok) throw new Error(`The bot refused the alert: ${await response.text()}`);
  }
}
