import { dirname, join, resolve } from "node:path";
import type { SourceDocument } from "../../model/observation.js";
import { type DialectName, findDialect } from "../../model/platform.js";
import { fingerprintOf, kindAt, SourceFile } from "../files/file.js";
import { type JsonObject, textOf } from "../files/json.js";
import { withOptionsPart } from "../fingerprint.js";
import type { Findings, ScanContext } from "../format.js";
import { guessDialectOf } from "../sql/dialect.js";
import type { EventFile, Notice } from "../types.js";
import { adapterOf, artifactIn, nearestDialect } from "./artifact.js";
import { newerThan } from "./folder/drift.js";
import { listModelIds, type PackageFiles, packagesIn, stampsOf } from "./folder/files.js";
import { manifestOfProject, PROJECT_FILE } from "./layout.js";
import { targetNotices, withOptions } from "./options.js";
import type { RenderedProject } from "./templates.js";

/** What a scan has met of one project: a manifest, a folder, or both. */
interface Found {
  readonly manifest?: SourceFile;
  readonly catalog?: SourceFile;
  readonly results: readonly SourceFile[];
  readonly folder?: string;
  /**
   * The folder of a package that this project lies in and lists, if the scan reads that as a project of its own. Its
   * models are then not made a second time, and a `ref` here finds them there.
   */
  readonly enclosing?: string | undefined;
}

async function dialectFor(
  path: string,
  manifest: SourceFile | undefined,
  root: PackageFiles | undefined,
  profile: JsonObject,
  { workspace, options }: ScanContext,
): Promise<[DialectName, Notice[]]> {
  const adapter = manifest ? adapterOf(manifest) : textOf(profile.type);
  const own = findDialect(adapter ?? "");
  const chosen = findDialect(options.dialect ?? "") ?? workspace.settingsOf(path).dialect;
  // A profile is often only for local work, so what the user says outranks it.
  const known = manifest ? (own ?? chosen) : (chosen ?? own);
  if (known) return [known, []];
  if (root && !manifest && !adapter) {
    const stored = options.stored?.find((document) => document.path === workspace.documentPath(path));
    const models = root.files.filter(({ role, file }) => role === "model" && file.extension === ".sql");
    const guess =
      findDialect(stored?.format.split(":")[1] ?? "") ??
      (models.length > 0 ? await guessDialectOf(models.map(({ file }) => file)) : "ansi");
    const message = `No profiles.yml beside ${workspace.shownPath(root.projectFile.path)} names an adapter, so its SQL is read as ${guess}. To choose another, pass --dialect or set \`dialect\` in knockon.yml.`;
    return [guess, [{ code: "guessed-dialect", message }]];
  }
  const nearest = nearestDialect(adapter ?? "") ?? "ansi";
  const cause = adapter
    ? `The dbt adapter ${adapter} has no dialect of its own here`
    : "The manifest names no adapter";
  const message = `${cause}, so its SQL is read as ${nearest}, the nearest. To choose another, pass --dialect.`;
  return [nearest, [{ code: "nearest-dialect", message }]];
}

/** A manifest that is not the project's own, such as production's state, says what it says whatever the files hold. */
function packagesFor({ manifest, folder, enclosing }: Found): PackageFiles[] {
  if (!folder || !kindAt(join(folder, PROJECT_FILE))) return [];
  const isOwn = !manifest || manifestOfProject(folder) === manifest.path;
  return isOwn ? packagesIn(folder, enclosing === undefined) : [];
}

function catalogBeside({ path }: SourceFile): SourceFile | undefined {
  const beside = artifactIn(dirname(path), "catalog.json");
  return beside === undefined ? undefined : new SourceFile(beside);
}

/** What a scan with `--target` or `--vars` makes of a manifest that dbt may have compiled with others. */
function manifestNotice(manifest: string, hasCode: boolean, isOutranked: boolean): Notice {
  const message = !hasCode
    ? `--target and --vars do not change the SQL that ${manifest} holds compiled. To render it anew, scan the project's folder.`
    : isOutranked
      ? `With --target, the project's files are rendered, and ${manifest} and its run results are left out. If it was made for that target, scan without the option.`
      : `With --target or --vars, the project's files are rendered, and ${manifest} gives only the names of its tables.`;
  return { code: "dbt-target", message };
}

export async function projectFindings(met: Found, context: ScanContext): Promise<Findings> {
  const { workspace, options } = context;
  const { catalog, folder } = met;
  // With no manifest, the document takes the place that dbt will give to one.
  const path = met.manifest?.path ?? join(folder ?? "", "target", "manifest.json");
  const state =
    options.dbtState === undefined
      ? undefined
      : new SourceFile(resolve(workspace.cwd, options.dbtState), true);
  const packages = packagesFor(met);
  const [root] = packages;
  const hasCode = root?.files.some(({ file }) => file.extension === ".sql") ?? false;
  const configured = workspace.settingsOf(path);
  const { target, vars } = await withOptions(configured, options);
  const usesProfile = root && !state && (!met.manifest || (hasCode && options.target !== undefined));
  const profile = usesProfile ? (await import("./templates.js")).profileBeside(root, target) : {};
  // A manifest does not say which target it was made for, and one that lies in a project is most often a developer's.
  const isOutranked = met.manifest !== undefined && profile.name === target && profile.schema !== undefined;
  const found = isOutranked ? { catalog, folder, results: [] } : met;
  const manifest = found.manifest ?? state;
  const [dialect, notices] = await dialectFor(path, manifest, root, profile, context);
  if (!manifest) notices.push(...(await targetNotices(profile, target, options)));
  const hasOptions = options.target !== undefined || options.vars !== undefined;
  if (met.manifest && hasOptions && options.render === undefined)
    notices.push(manifestNotice(workspace.shownPath(path), hasCode, isOutranked));
  const { namespace = dialect, environment, defaultDatabase, defaultSchema } = configured;
  const shownFolder = folder
    ? workspace.shownPath(join(folder, PROJECT_FILE)).slice(0, -PROJECT_FILE.length)
    : "";
  const isDialectGuessed = notices.some(({ code }) => code === "guessed-dialect");
  const setting = {
    dialect,
    isDialectGuessed,
    namespace,
    environment,
    defaultDatabase,
    defaultSchema,
    target,
    vars,
    shownFolder,
    enclosingModels: met.enclosing === undefined ? undefined : listModelIds(met.enclosing),
  };
  const isCompared = options.render === true || state !== undefined;

  const prefersFiles = hasCode && (options.render === true || (hasOptions && !state));
  const newer = root && met.manifest ? newerThan(met.manifest, root) : [];
  if (newer[0] && hasCode && !prefersFiles) {
    const message = `${workspace.shownPath(newer[0].path)} is newer than the dbt manifest. Where they differ, the project's files are rendered in its place.`;
    notices.push({ code: "stale-dbt-manifest", message });
  }

  let opened: Promise<RenderedProject> | undefined;
  const open = (): Promise<RenderedProject> => {
    opened ??= import("./open.js").then(({ openMaterials }) =>
      openMaterials(
        {
          ...found,
          state: state && { manifest: state, catalog: catalogBeside(state) },
          packages,
          newer,
          prefersFiles,
          isCompared,
          memory: options.renderMemory?.(workspace.documentPath(path.replace(/\.gz$/i, ""))),
        },
        { ...setting, folder },
      ),
    );
    return opened;
  };
  const profiles = root && new SourceFile(join(folder ?? "", "profiles.yml"));
  const files = root && [
    stampsOf(packages),
    profiles && kindAt(profiles.path) === "file" && profiles.hash(),
    newer.length,
    ...(setting.enclosingModels ?? []),
  ];
  const document: SourceDocument = {
    path: workspace.documentPath(path.replace(/\.gz$/i, "")),
    format: `dbt:${dialect}`,
    fingerprint: withOptionsPart(
      fingerprintOf(met.manifest?.hash(), catalog?.hash(), configured, shownFolder, files),
      fingerprintOf(state?.hash(), setting, options.target, prefersFiles, isCompared),
    ),
    async read() {
      const [{ readManifest }, read] = await Promise.all([import("./manifest.js"), open()]);
      // A large project takes hundreds of megabytes, which the analysis that follows can use.
      if (found.results.length === 0) opened = undefined;
      return [...readManifest(read.project, read.catalog), ...(read.review ? [read.review] : [])];
    },
  };
  const eventFiles = found.results.map((file): EventFile => {
    const shown = workspace.shownPath(file.path);
    return {
      file: shown,
      format: "dbt-results",
      version: () => ({
        path: workspace.documentPath(file.path),
        fingerprint: fingerprintOf(file.stamp(), shown, document.fingerprint),
      }),
      read: async () =>
        (await import("./results.js")).readResults(file, shown, async () => (await open()).project),
    };
  });
  return { documents: [document], eventFiles, notices };
}
