import { join } from "node:path";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";
import { folderOf } from "./support.js";

/** A new store that holds these paths, closed when the test ends. */
export async function scanned(...paths) {
  const cwd = folderOf();
  const knockon = await open({ db: join(cwd, "lineage.db"), cwd });
  onTestFinished(() => knockon.close());
  if (paths.length > 0) await knockon.scan(paths);
  return knockon;
}

/** From the last part of each affected dataset's name to its effect. */
export async function effectsOf(knockon, asset, change = "drop") {
  const { affected, tests = [] } = await knockon.impact(asset, { change });
  return Object.fromEntries(
    [...affected, ...tests].map(({ dataset, effect }) => [dataset.split(".").at(-1), effect]),
  );
}
