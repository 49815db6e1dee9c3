import type { Actor } from '../../platform/access/actor.ts';
import { atMostOneName } from '../../platform/slack/command-text.ts';
import { command } from '../../platform/slack/command.ts';
import type { ClusterVersions } from './rules/versions.ts';
import { versionsView } from './views/versions.ts';

export const VERSIONS = command({
  name: 'versions',
  help: {
    topic: 'more',
    lines: ['`versions`: which nodes run a kubelet or runtime with a known leak'],
  },
  parse: (rest) => ({ name: atMostOneName('versions', rest) }),
  async run({ versionsFor }: { readonly versionsFor: VersionsFor }, conversation, { name }) {
    const clusters = await conversation.withProgress('all', versionsFor(conversation.person, name));
    await conversation.say(versionsView(clusters));
  },
});

export type VersionsFor = (actor: Actor, cluster: string | null) => Promise<ClusterVersions[]>;
