// How close rendering comes to dbt's own compiled SQL, on the published projects.
import {
  artifactsOf,
  asFolder,
  compared,
  lineageOf,
  PUBLISHED,
  stripped,
  VARS,
} from "../test/jinja/published.js";
import { hasCorpus } from "../test/support/corpus.js";
import { report } from "./measure.js";

export async function run(): Promise<void> {
  for (const path of hasCorpus ? PUBLISHED : []) {
    const { manifest, catalog } = artifactsOf(path);
    const [compiled, parsed] = [{ "manifest.json": manifest }, { "manifest.json": stripped(manifest) }];
    const catalogued = { "catalog.json": catalog };
    const ways = [
      ["parsed, with a catalog", { ...compiled, ...catalogued }, { ...parsed, ...catalogued }],
      ["parsed", compiled, parsed],
      ["files", compiled, asFolder(manifest, VARS[path as keyof typeof VARS])],
    ] as const;
    for (const [way, wanted, given] of ways) {
      const { same, withGap, silent } = compared(manifest, await lineageOf(wanted), await lineageOf(given));
      const others = `${withGap.length} differ with a gap, ${silent.length} without`;
      report(`${path.split("/")[0]}, ${way}`, `${same.length} the same`, others);
    }
  }
}
