// Bundles web/ into dist/web. Its packages are development dependencies, so their licences go with it.
import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { writeLicences } from "./licences.mjs";

const OUT = "dist/web";
const COPIED = ["index.html", "icon.svg"];
/** Outside dist/web, and left out of the package. */
const STAMP = "dist/.web-inputs.json";

function changedAt(path) {
  return existsSync(path) ? statSync(path).ctimeMs : 0;
}

/** Every test run builds, and most of them follow a change that the app does not see. */
function isCurrent() {
  if (!existsSync(STAMP) || !existsSync(`${OUT}/app.js`)) return false;
  return Object.entries(JSON.parse(readFileSync(STAMP, "utf8"))).every(
    ([path, at]) => changedAt(path) === at,
  );
}

export async function buildWeb() {
  if (isCurrent()) return;
  const { metafile } = await build({
    entryPoints: { app: "web/main.tsx" },
    outdir: OUT,
    bundle: true,
    minify: true,
    format: "iife",
    target: ["chrome123", "firefox128", "safari17.5"],
    loader: { ".woff2": "dataurl" },
    metafile: true,
    logLevel: "warning",
  });
  for (const name of COPIED) copyFileSync(`web/${name}`, `${OUT}/${name}`);

  const packages = writeLicences(metafile, OUT);
  const inputs = [
    ...Object.keys(metafile.inputs).filter((path) => !path.includes("node_modules/")),
    ...[...packages].map((folder) => `${folder}/package.json`),
    ...COPIED.map((name) => `web/${name}`),
    "scripts/build-web.mjs",
  ];
  writeFileSync(STAMP, JSON.stringify(Object.fromEntries(inputs.map((path) => [path, changedAt(path)]))));
}
