import type { Code } from "../../analysis/change/version.js";
import { settle } from "../../derive/settle.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import type { Fact, Finding } from "../../model/knowledge/fact.js";
import type { FormerNames } from "../../model/lineage.js";
import { openStore } from "../../store/open.js";
import type { Store } from "../../store/store.js";
import type { ReadDocument } from "../../store/write/documents.js";

/** A fact, and all that follows from it. */
export interface Derived {
  readonly fact: Fact;
  readonly finding: Finding;
}

/** A store that lasts for one check. It holds the base and is then edited, so only what differs is analysed twice. */
export class ScratchStore {
  #documents = new Map<string, ReadDocument>();
  readonly #derived = new Map<string, Derived>();

  private constructor(readonly store: Store) {}

  static async use<T>(work: (scratch: ScratchStore) => Promise<T>): Promise<T> {
    const store = await openStore(":memory:");
    try {
      return await work(new ScratchStore(store));
    } finally {
      await store.close();
    }
  }

  /** By fact. Later steps leave the copy as it is. */
  derived(): Map<string, Derived> {
    return new Map(this.#derived);
  }

  /** `documents` are all of the side's, of which the store may hold only a part. */
  code(documents: readonly ReadDocument[]): Code {
    return {
      observations: documents.flatMap(({ observations }) => observations),
      ddl: [...this.#derived.values()].flatMap(({ finding }) =>
        finding.mentions.filter((each) => each.type === "ddl"),
      ),
    };
  }

  /** The facts that use one of the `renamed` stems are analysed again, though nothing in them has changed. */
  async become(
    documents: readonly ReadDocument[],
    formerNames?: FormerNames,
    renamed: ReadonlySet<string> = new Set(),
  ): Promise<void> {
    const before = this.#documents;
    this.#documents = new Map(documents.map((document) => [document.path, document]));
    const read = documents.filter((document) => before.get(document.path) !== document);
    const gone = [...before.keys()].filter((path) => !this.#documents.has(path));
    await this.store.write(async (writer) => {
      const changes = await writer.compareDocuments(read, gone);
      await writer.replaceDocuments({ read, unchanged: [], gone, changes });
      for (const id of changes.removed) this.#derived.delete(id);
      const again = [...this.#derived.values()]
        .filter(({ finding }) =>
          [finding.basis?.uses, finding.basis?.defines].flat().some((stem) => renamed.has(stem ?? "")),
        )
        .map(({ fact }) => fact);
      const facts = uniqueBy([...changes.facts, ...again], ({ id }) => id);
      const replaced = [...changes.replaced, ...again.map(({ id }) => id)];
      const { findings } = await settle(writer.ledger, { ...changes, facts, replaced, formerNames });
      await writer.saveFindings(findings, changes.removed);
      const fresh = new Map(facts.map((fact) => [fact.id, fact]));
      for (const [id, finding] of findings) {
        const fact = fresh.get(id) ?? this.#derived.get(id)?.fact;
        if (fact) this.#derived.set(id, { fact, finding });
      }
    });
  }
}
