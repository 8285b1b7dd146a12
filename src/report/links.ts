import { type AppView, appLink } from "../model/app-links.js";
import { dim, type Line } from "./terminal.js";

/** Nothing, where the web app has no public address. */
export function linkLines(appUrl: string | undefined, view: AppView, id: string): Line[] {
  return appUrl ? [[], [dim("In the web app: "), appLink(appUrl, view, { id })]] : [];
}

/** The nearest of the kinds that `impact` takes. Nothing is its default, `values`. */
export function impactKindOf(change: string): string | undefined {
  return ["drop", "rename", "type", "rows", "late"].find((kind) => kind === change);
}
