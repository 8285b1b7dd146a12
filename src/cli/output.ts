import type { ScanProgress } from "../app/scan-result.js";
import { KnockonError } from "../model/errors.js";
import type { MigrationProgress } from "../model/migration-progress.js";
import { inChunks } from "../report/chunks.js";
import { printable } from "../report/escape.js";
import { jsonReport } from "../report/json.js";
import { type Line, render } from "../report/terminal.js";

const PROGRESS_DELAY_MS = { terminal: 200, log: 5000 };

// A failed write is dealt with where it was made. Without a listener, it would also end the process.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

/** Writes to standard output at the pace of its reader, and stops quietly when the reader leaves. */
export async function print(pieces: Iterable<string>): Promise<void> {
  for (const chunk of inChunks(pieces)) if (!(await write(chunk))) return;
}

function write(chunk: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(chunk, (error?: NodeJS.ErrnoException | null) => {
      if (!error || ["EPIPE", "ECONNRESET", "ERR_STREAM_DESTROYED"].includes(error.code ?? ""))
        resolve(!error);
      else
        reject(
          new KnockonError("unwritable", `Cannot write the output (${error.code}).`, "Check where it goes."),
        );
    });
  });
}

export function printLines(lines: Iterable<Line>): Promise<void> {
  const colour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return print(render(lines, colour));
}

/** `--json` prints what the library returned. */
export function printResult<Result extends object>(
  { json }: { readonly json?: boolean },
  result: Result,
  asText: (result: Result) => Iterable<Line>,
): Promise<void> {
  return json ? print(jsonReport(result)) : printLines(asText(result));
}

export function warn(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

/** Says nothing about a short scan. On a terminal one line is redrawn; a log gets a line now and then. */
export function progressMeter(): {
  update(progress: Omit<ScanProgress, "step"> & { readonly step: string }): void;
  clear(): void;
} {
  const redraws = process.stderr.isTTY && process.env.TERM !== "dumb";
  let shownAt = Date.now();
  let drawn = false;
  return {
    update({ step, done, total }) {
      if (Date.now() - shownAt < PROGRESS_DELAY_MS[redraws ? "terminal" : "log"]) return;
      shownAt = Date.now();
      drawn = redraws;
      const text = total === undefined ? `${step}: ${done} rows` : `${step} ${done} of ${total}`;
      process.stderr.write(redraws ? `\r\x1b[K${text}` : `${text}\n`);
    },
    clear() {
      if (drawn) process.stderr.write("\r\x1b[K");
    },
  };
}

/** Tells on standard error that an older store is being upgraded, which takes a while if it is large. */
export function migrationMeter(): (progress: MigrationProgress) => void {
  let meter: ReturnType<typeof progressMeter> | undefined;
  // The graph is indexed after the migration has ended, and that is part of the same upgrade.
  const announced = new Set<string>();
  return ({ location, isCopy, step, done }) => {
    if (step === undefined) {
      meter?.clear();
      meter = undefined;
      return;
    }
    const news = isCopy
      ? `The store at ${location} is older and read-only, so a temporary copy is upgraded each time.`
      : `Upgrading the store at ${location}. This happens once, and is safe to interrupt.`;
    if (!announced.has(location)) warn(news);
    announced.add(location);
    meter ??= progressMeter();
    meter.update({ step, done });
  };
}
