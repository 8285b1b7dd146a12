import { forbidden, namespaceTest } from "../../model/access.js";
import { unique } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import type { Finding } from "../../model/knowledge/fact.js";
import { hasSuffix, stemOf } from "../../model/knowledge/names.js";
import type { Observation } from "../../model/observation.js";
import type { Writer } from "../../store/write/writer.js";
import type { ScanUpload } from "../contract.js";
import { only } from "./only.js";

const WIDER = "Name only your own, or use a credential that covers both. Nothing was stored.";

/** What a caller who is limited to some namespaces may write. */
export class Tenant {
  /** Its documents are kept apart, so that it cannot replace or remove another's by taking the same path. */
  readonly folder: string;
  readonly #allows: (namespace: string) => boolean;

  constructor(private readonly namespaces: readonly string[]) {
    this.folder = `tenant-${digest(namespaces.toSorted()).slice(0, 12)}:`;
    this.#allows = namespaceTest(namespaces);
  }

  /** `speaksFor` tells whose contacts it may give. */
  confine(upload: ScanUpload, speaksFor: (owner: string) => boolean): ScanUpload {
    if (upload.logs?.length || upload.sentQueries?.length)
      throw forbidden("Query logs span namespaces, and your access is limited to some.");
    const notices = [...upload.notices];
    const confined = (observation: Observation): Observation[] => {
      // A promise's glob is over job namespaces or files, whatever the rule's own namespace.
      if (observation.type === "rule" && observation.source && !this.#covers(observation.match)) {
        const message = `The promise about ${observation.match} was left out: it is not one of your namespaces.`;
        notices.push({ code: "not-your-source", message });
        return [];
      }
      if (observation.type === "rule" && !observation.namespace)
        return this.namespaces.map((namespace) => ({ ...observation, namespace }));
      if (observation.type !== "owner" || speaksFor(observation.owner)) return [observation];
      const message = `The contacts of ${observation.owner} were left out: you do not speak for that owner.`;
      notices.push({ code: "not-an-owner", message });
      return [];
    };
    const documents = upload.documents.map((document) => ({
      ...document,
      path: this.folder + document.path,
      observations: document.observations.flatMap(confined),
    }));
    const own = (scopes: readonly string[]): string[] => scopes.map((scope) => this.folder + scope);
    const unreadFiles = upload.unreadFiles && {
      ...upload.unreadFiles,
      scopes: own(upload.unreadFiles.scopes),
      folders: upload.unreadFiles.folders.map((folder) => ({ ...folder, path: this.folder + folder.path })),
    };
    const formerCopies = upload.formerCopies?.map((copy) => ({
      ...copy,
      pairs: copy.pairs.map(({ former, current }) => ({
        former: this.folder + former,
        current: this.folder + current,
      })),
      unmatched: own(copy.unmatched),
      deleted: own(copy.deleted),
    }));
    const [scopes, gone] = [own(upload.scopes), own(upload.gone ?? [])];
    return { ...upload, documents, notices, unreadFiles, scopes, gone, formerCopies };
  }

  /**
   * Checks inside the transaction, and on what was derived as well as on what was sent: SQL can name a
   * bucket that nothing else in the request does. A refusal rolls everything back.
   */
  writer(writer: Writer): Writer {
    const claims = new Set<string>();
    return only<Writer>({
      ledger: writer.ledger,
      documents: () => writer.documents(),
      datasetsMadeBy: (paths) => writer.datasetsMadeBy(paths),
      replaceUnreadFolders: (folders, gone) => writer.replaceUnreadFolders(folders, gone),
      recordRefusals: (refusals) => writer.recordRefusals(refusals),
      markDissenters: (dissenters, agree) => writer.markDissenters(dissenters, agree),
      // What it names was found through the restricted view.
      retire: (subject, time) => writer.retire(subject, time),
      compareDocuments: (read, gone) => writer.compareDocuments(read, gone),
      sightedSince: (revision) => writer.sightedSince(revision),
      replaceDocuments: (edit) => {
        for (const { observations } of edit.read) this.#requireOwn(observations);
        return writer.replaceDocuments(edit);
      },
      recordEvents: async (arrivals) => {
        const reports = arrivals.map(({ report }) => report);
        this.#requireOwn(reports);
        const ids = reports.flatMap(({ run }) => [run?.id ?? [], run?.parentRunId ?? []].flat());
        const runs = await writer.runsWithIds(ids);
        const touched = runs.flatMap(({ job, inputs, outputs }) => [job, ...inputs, ...outputs]);
        if (touched.some(({ namespace }) => !this.#allows(namespace)))
          throw forbidden("That run id is taken.", "Give each run a UUID of its own. Nothing was stored.");
        const changes = await writer.recordEvents(arrivals);
        for (const { id } of changes.claims) claims.add(id);
        return changes;
      },
      saveFindings: async (findings, removed) => {
        // The others are the findings of readers, which are derived again when a schema changes.
        const own = [...findings].flatMap(([id, finding]) =>
          claims.has(id) || finding.document.startsWith(this.folder) ? finding : [],
        );
        this.#requireOwn(own.map(({ mentions, outputs }) => [mentions, outputs]));
        await this.#requireUnjoined(writer, own);
        return writer.saveFindings(findings, removed);
      },
    });
  }

  #covers(glob: string): boolean {
    return /[*?[{]/.test(glob) ? this.namespaces.includes(glob) : this.#allows(glob);
  }

  /** Wherever it stands: in a job, a dataset, a symlink, an alias, a parent, a former name or an edge. */
  #requireOwn(value: unknown): void {
    if (typeof value !== "object" || value === null) return;
    const { namespace, type } = value as { namespace?: unknown; type?: unknown };
    if (namespace === "") {
      const fix = "Give each alias, consumer, contract and declared link its namespace. Nothing was stored.";
      throw forbidden("A name with no namespace could mean a dataset of any.", fix);
    }
    if (typeof namespace === "string") {
      if (!(type === "rule" ? this.#covers(namespace) : this.#allows(namespace)))
        throw forbidden(`Your access does not cover the namespace "${namespace}".`, WIDER);
    }
    for (const [key, inner] of Object.entries(value))
      if (key !== "meta" && key !== "metrics") this.#requireOwn(inner);
  }

  /** Identity joins two kinds of name across namespaces: a BI tool's, and one with no host to a live table. */
  async #requireUnjoined(writer: Writer, findings: readonly Finding[]): Promise<void> {
    const mentions = findings.flatMap((finding) => finding.mentions);
    if (mentions.some((mention) => mention.type === "use" && mention.borrowed))
      throw forbidden(
        "A BI tool's names are matched in every namespace, and your access is limited to some.",
      );
    const joinable = mentions.filter(
      (mention) => !mention.name.namespace.includes("://") || (mention.type === "profile" && mention.served),
    );
    const sayings = await writer.ledger.sayingsAbout(unique(joinable.map(({ name }) => stemOf(name.name))));
    const strangers = sayings
      .map(({ mention }) => mention)
      .filter(({ name }) => !this.#allows(name.namespace));
    type Mention = (typeof mentions)[number];
    const joins = (bare: Mention, live: Mention): boolean =>
      live.type === "profile" &&
      live.served === true &&
      live.name.namespace.startsWith(`${bare.name.namespace}://`) &&
      hasSuffix(live.name.name, bare.name.name);
    const joined = joinable.find((own) => strangers.some((other) => joins(own, other) || joins(other, own)));
    if (joined)
      throw forbidden(`${joined.name.name} would become one with a table of another namespace.`, WIDER);
  }
}
