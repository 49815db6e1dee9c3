import type { Config } from '../config.ts';
import { badSetting } from '../config/read-settings.ts';
import type { Cluster } from './cluster.ts';

/** Which clusters each channel may see. A cluster's alert channel always sees it, so its buttons work. */
export function channelBindings(
  { channels }: Pick<Config, 'channels'>,
  clusters: readonly Cluster[],
): (channelId: string) => readonly Cluster[] {
  const names = clusters.map(({ name }) => name);
  const stray = [...channels.values()].flat().find((name) => !names.includes(name));
  if (stray !== undefined) {
    throw badSetting(
      `CONFIG_FILE binds a channel to the cluster \`${stray}\`, which the bot does not serve.`,
      `It serves: ${names.join(', ')}.`,
    );
  }
  return (channelId) =>
    clusters.filter(
      ({ name, config }) =>
        channels.size === 0 ||
        config.ALERT_CHANNEL === channelId ||
        channels.get(channelId)?.includes(name),
    );
}
