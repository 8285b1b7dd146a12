import type { OwnerObservation, RuleObservation } from "../../model/observation.js";
import { Workspace } from "../workspace.js";

export interface ConfiguredStewardship {
  /** The absolute path of the knockon.yml. */
  readonly file: string;
  /** Its path as a scan stores it. */
  readonly document: string;
  /** Its path in a store that still knows the project by its location. */
  readonly formerDocument: string;
  readonly rules: RuleObservation[];
  readonly owners: OwnerObservation[];
  readonly thresholds: readonly string[];
}

/** The rules and owners of the knockon.yml in or above a folder, as they are now. */
export async function loadStewardship(
  folder: string,
  home?: string,
): Promise<ConfiguredStewardship | undefined> {
  const workspace = new Workspace({ cwd: folder, home });
  const config = await workspace.loadConfigAbove(workspace.cwd);
  if (!config) return undefined;
  const observations = config.observations();
  return {
    file: config.path,
    thresholds: config.thresholds,
    document: workspace.documentPath(config.path),
    formerDocument: workspace.checkouts.byLocation(config.path),
    rules: observations.filter((observation) => observation.type === "rule"),
    owners: observations.filter((observation) => observation.type === "owner"),
  };
}
