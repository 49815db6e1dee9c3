export interface Upload {
  readonly name: string;
  readonly title: string;
  /** Null unless it is an image. */
  readonly altText: string | null;
  readonly bytes: Uint8Array;
}
