import { randomBytes } from 'node:crypto';
import { rmSync, statSync, statfsSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { MIB } from '../../core/node/units.ts';

/** Enough for a WAL of the usual 4 MiB, and for the database to take all of that in. */
const RESERVE_BYTES = 8 * MIB;
/** A little at a time, since whatever filled the disk may take what is freed. */
const RELEASED_BYTES = MIB / 2;

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** A file that holds room for the store, in case something else fills the disk. */
export class DiskReserve {
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  /** Null on a file system that does not tell its size. */
  freeBytes(): number | null {
    const { bavail, bsize, blocks } = statfsSync(dirname(this.#file));
    return blocks === 0 ? null : bavail * bsize;
  }

  isDiskFull(): boolean {
    return (this.freeBytes() ?? Infinity) < RELEASED_BYTES / 2;
  }

  refill(): void {
    if (sizeOf(this.#file) >= RESERVE_BYTES || (this.freeBytes() ?? 0) < 2 * RESERVE_BYTES) return;
    try {
      // Zeros would take no room on a file system that compresses.
      writeFileSync(this.#file, randomBytes(RESERVE_BYTES));
    } catch {
      // A quota can refuse what the disk has room for. The store then needs that room more.
      rmSync(this.#file, { force: true });
    }
  }

  /** Frees some of it if the disk is full. Says whether it did. */
  release(): boolean {
    const bytes = sizeOf(this.#file);
    if (bytes === 0 || !this.isDiskFull()) return false;
    truncateSync(this.#file, Math.max(0, bytes - RELEASED_BYTES));
    return true;
  }
}
