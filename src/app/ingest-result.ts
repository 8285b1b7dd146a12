export interface IngestResult {
  readonly received: number;
  /** These are durable, and visible to the next read. Duplicates are among them. */
  readonly accepted: number;
  readonly duplicates: number;
  /** Each spoils no other, and is kept for inspection. */
  readonly refused: { readonly index: number; readonly reason: string }[];
}
