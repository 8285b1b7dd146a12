import { ColumnMask, lensOf, sensitiveNames } from "../../analysis/access/masks.js";
import { hiddenGap, type Lens } from "../../analysis/access/sight.js";
import { type Views, viewsOf } from "../../analysis/access/view.js";
import { type Grant, namespaceTest } from "../../model/access.js";
import { digest } from "../../model/knowledge/digest.js";
import type { Store } from "../../store/store.js";
import type { ViewOptions } from "../contract.js";
import { ask, type Project } from "../questions.js";
import { only } from "./only.js";
import { maskedRecords, restrictedIncidents, tenantRecords } from "./records.js";
import { newSecret } from "./secrets.js";
import { Tenant } from "./tenant.js";

/** Finding the sensitive names reads every dataset, so they are kept until the store or the rules change. */
const knownNames = new WeakMap<Store, { key: string; names: string[]; mask: ColumnMask }>();

/** A project as callers with one set of namespaces and masks have it. Handlers run on it unchanged. */
export class Restricted {
  readonly project: Project;
  readonly tenant: Tenant | undefined;

  constructor(
    readonly whole: Project,
    private readonly grant: Grant,
  ) {
    const { namespaces } = grant;
    this.tenant = namespaces && new Tenant(namespaces);
    this.project = {
      cwd: whole.cwd,
      store: this.#store(),
      ask: (options, question) =>
        this.withViews(options, async ({ seen, sight }) => {
          const answer = await question(seen);
          return sight.met.size > 0 ? withHiddenGap(answer) : answer;
        }),
    };
  }

  async withViews<T>(options: ViewOptions, use: (views: Views) => Promise<T>): Promise<T> {
    const lens = await this.#lens(options.asOf);
    return ask(this.whole, options, async (context) => use(await viewsOf(context, lens)));
  }

  async #lens(asOf?: ViewOptions["asOf"]): Promise<Lens> {
    if (!this.grant.mask?.includes("columns")) return lensOf(this.grant);
    const { store } = this.whole;
    const [salt, revision] = [await store.access.salt(newSecret()), await store.revision()];
    const present = await ask(this.whole, {}, async (context) => {
      const key = digest([revision, context.stewards.rules]);
      const known = knownNames.get(store);
      if (known?.key === key) return known;
      const names = sensitiveNames(context);
      return { key, names, mask: new ColumnMask(names, salt) };
    });
    knownNames.set(store, present);
    if (!asOf) return lensOf(this.grant, present.mask);
    // What is sensitive now is so in the past too, and what was then stays so.
    const past = await ask(this.whole, { asOf }, sensitiveNames);
    return lensOf(this.grant, new ColumnMask([...present.names, ...past], salt));
  }

  #store(): Store {
    const { store } = this.whole;
    const { tenant } = this;
    const folder = tenant?.folder ?? "";
    const ownersInView = (): Promise<Set<string>> =>
      this.withViews({}, async ({ seen: { graph, stewards } }) => {
        const records = graph.allDatasets();
        return new Set(records.flatMap((record) => stewards.apply(record).owners ?? []));
      });
    return only<Store>({
      home: store.home,
      keepOpenFor: (work) => store.keepOpenFor(work),
      read: (view, use) => this.withViews(view, async ({ seen }) => use(seen.graph, seen.history)),
      preview: (use) => store.preview(use),
      write: (change, options) => store.write((writer) => change(tenant?.writer(writer) ?? writer), options),
      records: tenant
        ? tenantRecords(store.records, namespaceTest(this.grant.namespaces), ownersInView)
        : maskedRecords(store.records, () => this.#lens()),
      incidents: restrictedIncidents(store.incidents, () => this.#lens()),
      // The handlers of tokens keep to the caller's namespaces themselves.
      access: only<Store["access"]>({ tokens: store.access.tokens, saveToken: store.access.saveToken }),
      documents: async () =>
        (await store.documents())
          .filter(({ path }) => path.startsWith(folder))
          .map((document) => ({ ...document, path: document.path.slice(folder.length) })),
      contentsOf: async (paths, queries) => (await this.#lens()).show(await store.contentsOf(paths, queries)),
    });
  }
}

/** So that an answer which was cut short by the view never reads as complete. */
function withHiddenGap<Answer>(answer: Answer): Answer {
  const { gaps } = (answer ?? {}) as { gaps?: unknown };
  return Array.isArray(gaps) ? { ...answer, gaps: [...gaps, hiddenGap()] } : answer;
}
