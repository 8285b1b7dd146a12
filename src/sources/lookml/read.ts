import type { Asset } from "../bi/asset.js";
import type { BiProject } from "../bi/documents.js";
import { dashboardAssets, parseDashboards } from "./dashboards.js";
import { exploreAsset } from "./explores.js";
import { Model } from "./model.js";
import { parseLookml } from "./parse.js";
import { isTemplate } from "./project.js";
import { derivedTableAsset, viewAsset } from "./views.js";

const DASHBOARD = /^-\s+dashboard\s*:/m;

export function readLookml({ files, settings }: BiProject, folderName: string): Asset[] {
  const texts = files.map(({ file, shown }) => ({ text: file.text(), shown, name: file.name }));
  const isDashboard = ({ text, name }: (typeof texts)[number]): boolean =>
    DASHBOARD.test(text) || name.endsWith(".dashboard.lookml");
  const entries = texts
    .filter((each) => !isDashboard(each))
    .flatMap(({ text, shown }) => parseLookml(text, shown));
  const dashboards = texts.filter(isDashboard).flatMap(({ text, shown }) => parseDashboards(text, shown));
  const model = new Model(entries, folderName, settings);
  const views = [...model.views.values()].filter((view) => !isTemplate(view));
  return [
    ...views.flatMap((view) => [viewAsset(model, view), derivedTableAsset(model, view) ?? []].flat()),
    ...[...model.explores.values()]
      .filter((explore) => !isTemplate(explore))
      .map((explore) => exploreAsset(model, explore)),
    ...dashboardAssets(model, dashboards),
  ];
}
