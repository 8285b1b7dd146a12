/** How far the upgrade of an older store has come. */
export interface MigrationProgress {
  /** The store's file or URL, without its password. */
  readonly location: string;
  /** The store is read-only, and only a temporary copy of it is upgraded. */
  readonly isCopy?: boolean;
  /** What is being done, such as "cleaning events". Absent once the store is up to date. */
  readonly step?: string;
  /** The rows that this step has dealt with so far. */
  readonly done: number;
}

let listener: ((progress: MigrationProgress) => void) | undefined;

/** Any command may be the first to open an older store, so the process has one listener for all of them. */
export function onMigrationProgress(listen: typeof listener): void {
  listener = listen;
}

export function reportMigrationProgress(progress: MigrationProgress): void {
  listener?.(progress);
}
