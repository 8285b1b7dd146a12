import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CLI } from "../support/command.js";

const EMITTER = pathToFileURL(join(CLI, "../index.js"));

test.each([
  ["after flush", "await emitter.flush();", /`url` must be/],
  ["with events still waiting", "", /the process ended first/],
])("a program that exits %s is told of each lost event, even with Node's warnings off", (_, wait, reason) => {
  const program = `import { createEmitter } from "${EMITTER}";
    const emitter = createEmitter({ url: "nowhere" });
    emitter.emit({}); emitter.emit({}); ${wait} process.exit();`;
  const options = ["--no-warnings", "--input-type=module", "-e", program];
  const { stderr } = spawnSync(process.execPath, options, { encoding: "utf8" });
  expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(reason), expect.stringMatching(reason)]);
});
