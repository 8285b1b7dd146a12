import { readdirSync, readFileSync, writeFileSync } from "node:fs";

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
}

/** Writes the licences of the packages that went into a bundle beside it, and gives their folders. */
export function writeLicences(metafile, outdir) {
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(
    used.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  writeFileSync(`${outdir}/licences.txt`, [...packages].sort().map(licenceOf).join("\n\n"));
  return packages;
}
