export interface EmitterOptions {
  /** The server, such as `http://localhost:5000`. An address with a path is taken as the whole endpoint. */
  readonly url: string;
  /** The namespace of jobs that name none. */
  readonly namespace?: string;
  /** Sent as a bearer token. By default, `KNOCKON_TOKEN`. */
  readonly apiKey?: string;
  /** How many events may wait to be sent. Beyond it, the oldest is given up. By default, 1,000. */
  readonly maxBuffered?: number;
  /** Tries for each event. By default, 5. */
  readonly attempts?: number;
  /** The wait before the second try. It doubles with each. By default, 250. */
  readonly retryDelayMs?: number;
  /** For each try. By default, 5,000. */
  readonly timeoutMs?: number;
  /** Told of each event that is given up. By default, a warning goes to standard error. */
  readonly onUndelivered?: (undelivered: Undelivered) => void;
}

export interface EmittedDataset {
  readonly namespace: string;
  readonly name: string;
  /** OpenLineage facets, sent as they are. */
  readonly facets?: Readonly<Record<string, object>>;
}

export interface EmittedJob {
  readonly name: string;
  readonly namespace?: string;
  readonly inputs?: readonly EmittedDataset[];
  readonly outputs?: readonly EmittedDataset[];
  /** What the job runs. The server works out column lineage from it. */
  readonly sql?: string;
  readonly dialect?: string;
}

/** Lets a job report what it finds out while it runs. */
export interface RunHandle {
  readonly runId: string;
  input(dataset: EmittedDataset): void;
  output(dataset: EmittedDataset, written?: { readonly rows: number }): void;
}

export interface Undelivered {
  readonly event: object;
  readonly reason: string;
}

/** Counts since the emitter was made. */
export interface Delivery {
  readonly delivered: number;
  readonly undelivered: number;
}

export interface Emitter {
  /** Runs `work` between a START and a COMPLETE or FAIL. It returns or throws just as `work` does, and never waits for the server. */
  run<T>(job: EmittedJob, work: (run: RunHandle) => T | Promise<T>): Promise<T>;
  /** Queues an OpenLineage event that the caller made. */
  emit(event: object): void;
  /** Waits for the queue to empty. What is left after `timeoutMs` (by default, 10,000) is given up. */
  flush(timeoutMs?: number): Promise<Delivery>;
}
