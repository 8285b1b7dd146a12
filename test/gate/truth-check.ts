import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeInto } from "../support/workspace.js";
import { checkIn, type Files } from "./support.js";

/** For use outside a test, where nothing can be left for its end to clean up. */
export async function checkFiles(before: Files, after: Files, dialect: string) {
  const folder = mkdtempSync(join(tmpdir(), "knockon-test-"));
  try {
    writeInto(join(folder, "before"), before);
    writeInto(join(folder, "after"), after);
    return await checkIn(folder, { path: "after", base: "before", dialect });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
