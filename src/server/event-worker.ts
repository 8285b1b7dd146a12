// The second thread of event-thread.ts. The build makes a file of its own from it.
import { parentPort } from "node:worker_threads";
import { type Arrival, admit } from "../app/ingest.js";

function readBody(bytes: Uint8Array): Arrival | undefined {
  try {
    const outcome = admit(JSON.parse(Buffer.from(bytes.buffer).toString()));
    return "reason" in outcome ? undefined : outcome;
  } catch {
    return undefined;
  }
}

parentPort?.on("message", (bytes: Uint8Array) => parentPort?.postMessage(readBody(bytes)));
