import { dirname, resolve } from "node:path";
import { objectsOf, textOf } from "../../files/json.js";
import type { Package } from "../folder/environment.js";
import { readYaml } from "../folder/settings.js";
import type { Reviewed } from "./reviewed.js";

/** Well-known packages that hold macros and no models or sources, so that no `ref` can mean one of theirs. */
const ONLY_MACROS =
  /^((dbt_)?(utils|expectations|date|codegen|audit_helper|external_tables|profiler|meta_testing|constraints|unit_testing|snow_mask)|(fivetran|spark|trino|tsql|athena|teradata)_utils|automate_dv|datavault4dbt)$/;

/** An entry of packages.yml or dependencies.yml whose code is not here. */
export interface MissingPackage {
  /** The last part of its name in the hub or of its address. Its project's name is most often the same. */
  readonly name: string;
  readonly file: string;
  /** What each list says of it. */
  readonly entries: readonly unknown[];
  readonly mayHaveModels: boolean;
}

const withoutPrefix = (name: string): string => name.replace(/^dbt_/, "");

/** Whether a package of this name in a list could be the project of that name. */
export function isSamePackage(listed: string, project: string): boolean {
  return withoutPrefix(listed) === withoutPrefix(project);
}

export function missingPackages([root, ...others]: readonly Package[]): MissingPackage[] {
  const listed = [root ?? [], others.filter(({ isLocal }) => isLocal)].flat().flatMap(({ lists }) =>
    lists.flatMap((file) =>
      objectsOf(readYaml(file).packages).flatMap((entry) => {
        const address = textOf(
          entry.subdirectory ?? entry.package ?? entry.git ?? entry.private ?? entry.name ?? entry.local,
        );
        const name = address
          ?.replace(/(\.git)?\/*$/, "")
          .replace(/^.*\//, "")
          .replaceAll("-", "_");
        const folder = resolve(dirname(file.path), textOf(entry.local) ?? "");
        const isHere = entry.local && others.some(({ projectFile }) => dirname(projectFile.path) === folder);
        return name && !isHere
          ? { name, file: file.name, entry: [entry.version, entry.revision, entry.tarball, address] }
          : [];
      }),
    ),
  );
  // `dbt deps` installs all or none, and a package's project may have any name.
  if (others.some(({ isLocal }) => !isLocal)) return [];
  return [...new Set(listed.map(({ name }) => name))].map((name) => {
    const own = listed.filter((each) => each.name === name);
    return {
      name,
      file: own[0]?.file ?? "",
      entries: own.map(({ entry }) => entry),
      mayHaveModels: !ONLY_MACROS.test(name),
    };
  });
}

/** Whether the project is sure to lack this package. One that is listed and not installed may bring in any other. */
export function isUnlistedPackage(
  name: string,
  { packages }: Reviewed,
  missing: readonly MissingPackage[],
): boolean {
  // What is installed may be older than the list.
  const isNamed = ({ name: own, lists }: Package): boolean =>
    own === name || lists.some((file) => file.text().replaceAll("-", "_").includes(withoutPrefix(name)));
  return missing.length === 0 && name !== "dbt" && !packages.some(isNamed);
}
