import { KnockonError } from "../../model/errors.js";
import type { Gap } from "../../model/lineage.js";
import type { SourceDocument } from "../../model/observation.js";
import type { Numbering } from "../../redact/sql.js";
import type { Config } from "../../sources/config/types.js";
import { discover } from "../../sources/discover.js";
import { kindAt } from "../../sources/files/file.js";
import type { DiscoverOptions, Discovery } from "../../sources/types.js";
import { DocumentReader } from "../../sources/unreadable.js";
import type { ReadDocument } from "../../store/write/documents.js";

const NOTHING: Discovery = { documents: [], eventFiles: [], scopes: [], notices: [], passedOver: 0 };

/** A change may be a project's first file, or take away its last. */
export async function discoverAny(paths: readonly string[], options: DiscoverOptions): Promise<Discovery> {
  if (paths.length === 0 && !options.configured) return NOTHING;
  // The change under review may have edited knockon.yml, and must not choose where a password is sent.
  return discover(paths, { ...options, filesOnly: true, mayBeEmpty: true });
}

/** All of the project that holds the path, since consumers may be anywhere in it. */
export function discoverProject(
  path: string,
  config: Config | undefined,
  options: DiscoverOptions,
): Promise<Discovery> {
  const paths = path === config?.folder || !kindAt(path) ? [] : [path];
  return discoverAny(paths, { ...options, configured: config !== undefined });
}

/** What a check has read, so that a document that both sides share is read once. */
export class DocumentsRead {
  readonly #read = new Map<SourceDocument, { contents: ReadDocument; literals: Parameters<Numbering>[] }>();

  async readAll(discovery: Discovery, numbering?: Numbering): Promise<ReadDocument[]> {
    let literals: Parameters<Numbering>[] = [];
    const noting: Numbering | undefined =
      numbering &&
      ((group, value) => {
        literals.push([group, value]);
        return numbering(group, value);
      });
    // Each side stands alone, so a damaged file has no earlier lineage to keep.
    const reader = new DocumentReader({ ...discovery, stored: [] }, noting);
    const all: ReadDocument[] = [];
    for (const document of discovery.documents) {
      const known = this.#read.get(document);
      // This side has the document's secrets and rows too.
      for (const literal of known?.literals ?? []) numbering?.(...literal);
      literals = [];
      const read = known ?? { contents: await reader.read(document), literals };
      this.#read.set(document, read);
      all.push(read.contents);
    }
    return all;
  }
}

/** A file that was damaged already is only a gap. What a change has damaged cannot be judged. */
export function refuseNewDamage(before: readonly ReadDocument[], after: readonly ReadDocument[]): void {
  const damageIn = (documents: readonly ReadDocument[]): Gap[] =>
    documents.flatMap(({ observations }) =>
      observations.flatMap((each) =>
        each.type === "gap" && each.gap.code === "unreadable-file" ? each.gap : [],
      ),
    );
  const known = new Set(damageIn(before).map(({ at }) => at?.file));
  const fresh = damageIn(after).find(({ at }) => !known.has(at?.file));
  if (fresh) throw new KnockonError("unreadable-file", fresh.message, fresh.fix ?? "Correct the file.");
}

/** Says which side is at fault, and names no scratch folder. */
export async function asBase<T>(name: string, scratch: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof KnockonError)) throw error;
    const problem = error.problem.replaceAll(`${scratch}/`, "");
    throw new KnockonError(error.code, `The base ${name} cannot be read. ${problem}`, error.fix, {
      cause: error,
    });
  }
}
