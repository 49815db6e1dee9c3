import type { Checker } from '../check/checker.ts';
import { PROFILES_KEPT_MS, type SavedProfiles } from '../check/saved-profiles.ts';
import type { Target } from '../cluster/resolve-node.ts';
import type { RawSnapshot } from '../cluster/snapshot.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import { ProblemError, attempt } from '../problem.ts';
import { formatDuration } from '../units.ts';
import { buildReportWithoutBlocking } from '../worker/off-thread.ts';
import type { Upload } from './conversation.ts';
import type { Exchange } from './exchange.ts';
import type { Messenger } from './messenger.ts';
import { notice } from './views/blocks.ts';
import { detailsView } from './views/details.ts';

export interface DetailsParts {
  readonly checker: Checker;
  readonly catalogue: Catalogue;
  readonly savedProfiles: SavedProfiles;
  readonly restartProfiles: SavedProfiles;
  readonly messenger: Messenger;
  readonly shareProfiles: boolean;
}

/** The depth behind a summary, added to its thread. */
export class DetailsCommands {
  readonly #parts: DetailsParts;

  constructor(parts: DetailsParts) {
    this.#parts = parts;
  }

  /** Measures anew, so that no profile of a healthy node has to be kept for a click that may not come. */
  async details(exchange: Exchange, { cluster, node }: Target): Promise<void> {
    const { diagnosis, snapshot, raw, history } = await exchange.withProgress(
      'Gathering the details for the thread',
      this.#parts.checker.check(cluster, node),
    );
    const { heap, goroutines, reading } = snapshot;
    const posted = await exchange.say(
      detailsView(diagnosis, heap),
      exchange.origin.source?.threadTs,
    );
    if (!posted) return;
    const readings = reading ? [...history, reading] : history;
    const { files } = await buildReportWithoutBlocking({
      diagnosis,
      heap,
      goroutines,
      history: readings,
      catalogue: this.#parts.catalogue,
    });
    // Apart, since a workspace can allow images and nothing else.
    await this.#share(
      exchange,
      'pictures',
      files.filter(({ altText }) => altText !== null),
    );
    await this.#share(exchange, 'files', [
      ...files.filter(({ altText }) => altText === null),
      ...(await this.#profilesOf({ cluster, node }, raw)),
    ]);
  }

  async savedProfile(exchange: Exchange, { cluster, node }: Target): Promise<void> {
    const { restartProfiles, shareProfiles } = this.#parts;
    const saved = shareProfiles ? await restartProfiles.latest(cluster.name, node.name) : null;
    if (!saved) {
      throw new ProblemError({
        code: 'no-saved-profile',
        cause: shareProfiles
          ? 'No profile of that kubelet is saved.'
          : 'Sharing raw profiles is turned off.',
        next: shareProfiles
          ? `Profiles are kept for ${formatDuration(PROFILES_KEPT_MS)}, where the kubelet serves them.`
          : 'An operator can allow it with `SHARE_PROFILES`.',
      });
    }
    await this.#share(exchange, 'files', profileUploads(saved, new Date(saved.atMs).toISOString()));
  }

  /** A kubelet that has leaked itself to a standstill serves none, but a sweep may have kept some. */
  async #profilesOf({ cluster, node }: Target, raw: RawSnapshot): Promise<Upload[]> {
    if (!this.#parts.shareProfiles) return [];
    if (raw.heap) return profileUploads(raw, 'now');
    const saved = await this.#parts.savedProfiles.latest(cluster.name, node.name).catch(() => null);
    return saved ? profileUploads(saved, new Date(saved.atMs).toISOString()) : [];
  }

  async #share(exchange: Exchange, what: string, uploads: readonly Upload[]): Promise<void> {
    const ts = exchange.origin.source?.threadTs;
    if (!ts || uploads.length === 0) return;
    const shared = await attempt(
      this.#parts.messenger.upload({ channel: exchange.channelId, ts }, uploads),
    );
    if (shared.ok) return;
    await exchange.whisper(
      notice(
        `The ${what} could not be uploaded. ${shared.problem.cause} ${shared.problem.next}`,
        'In a terminal, `kubelet-check check NODE --report DIR` writes the report and its pictures.',
      ),
    );
  }
}

function profileUploads(
  profiles: Partial<Record<'heap' | 'goroutine', Uint8Array | null>>,
  when: string,
): Upload[] {
  return (['heap', 'goroutine'] as const).flatMap((kind) => {
    const bytes = profiles[kind];
    const title = `The ${kind} profile as of ${when}, for go tool pprof`;
    return bytes ? [{ name: `${kind}.pb.gz`, title, altText: null, bytes }] : [];
  });
}
