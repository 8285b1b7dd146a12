// Bundles the code, because a one-shot command would spend longer finding its modules than working.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildWeb } from "./build-web.mjs";
import { writeLicences } from "./licences.mjs";

/** Nearly every command loads these, which are some 180 files as they are installed. */
const BUNDLED = ["commander", "fastest-levenshtein", "picomatch", "yaml", "zod"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const { metafile } = await build({
  entryPoints: {
    index: "src/index.ts",
    cli: "src/cli/main.ts",
    "event-worker": "src/server/event-worker.ts",
    "unread-worker": "src/sources/unread/unread-worker.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  // Those that are CommonJS require Node's own modules.
  banner: { js: "const require = process.getBuiltinModule;" },
  // Less text to scan at start-up. Names stay, so that a stack trace can still be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  logLevel: "warning",
});

for (const file of readdirSync("dist")) {
  if (file.endsWith(".js") && !(`dist/${file}` in metafile.outputs)) rmSync(`dist/${file}`);
}

writeLicences(metafile, "dist");
await buildWeb();
