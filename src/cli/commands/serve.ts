import { setFlagsFromString } from "node:v8";
import { KnockonError } from "../../model/errors.js";
import type { AccessOptions } from "../../server/access/settings.js";
import { type KafkaOptions, kafkaSettings } from "../../server/kafka/settings.js";
import { startServer } from "../../server/server.js";
import { type Globals, refuseServer } from "../connect.js";
import { print } from "../output.js";

const HIGHEST_PORT = 65_535;
const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

interface ServeOptions extends KafkaOptions, AccessOptions {
  readonly port: string;
  readonly logLevel: string;
  readonly retain?: string;
}

export async function serve(
  _: string[],
  { port, host, logLevel, retain = process.env.KNOCKON_RETAIN || undefined, ...options }: ServeOptions,
  globals: Globals,
): Promise<void> {
  refuseServer(globals, "serve");
  if (!/^\d+$/.test(port) || Number(port) > HIGHEST_PORT) {
    throw new KnockonError(
      "bad-option",
      `"${port}" is not a port.`,
      `Use a number from 0 to ${HIGHEST_PORT}.`,
    );
  }
  const { auth, access = process.env.KNOCKON_ACCESS || undefined } = options;
  const kafka = kafkaSettings(options);
  // V8 lets a heap grow to four times what is live before it collects, and the graph is live for good.
  setFlagsFromString("--heap-growing-percent=40");
  const server = await startServer({
    db: globals.db,
    host,
    port: Number(port),
    logLevel,
    kafka,
    retain,
    auth,
    access,
  });
  const stopped = nextStopSignal();
  await print([
    globals.json ? `${JSON.stringify({ url: server.url })}\n` : `knockon is listening on ${server.url}\n`,
  ]);
  await stopped;
  await server.close();
}

/** Only the first is caught, so a second one ends the process at once. */
export function nextStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
}
