import { createContext, type ReactNode, useContext } from "react";
import type { AppView } from "../../src/model/app-links.js";
import type { Place } from "../../src/model/lineage.js";
import { placeText, timeText } from "../../src/report/words.js";
import { assetLink, type Named } from "../shell/router.js";

/** True in a saved HTML file, which has no server to ask or link to. */
export const Offline = createContext(false);

/** A message of the API, whose commands are in backticks. */
export function Prose({ text }: { text: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text never move
  return text
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}

export function nameOf({ dataset, column }: Named): string {
  return `${dataset ?? "Result"}${column ? `.${column}` : ""}`;
}

export function AssetLink({ to, view = "asset" }: { to: Named; view?: AppView }): ReactNode {
  const isOffline = useContext(Offline);
  if (isOffline || to.dataset === null) return <span className="name">{nameOf(to)}</span>;
  return (
    <a className="name" href={assetLink(view, to)}>
      {nameOf(to)}
    </a>
  );
}

export function PlaceText({ at }: { at: Place | undefined }): ReactNode {
  return at && <span className="place">{placeText(at)}</span>;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;
const MOST_RELATIVE_SECONDS = 30 * 86_400;

/** "3 hours ago", or with `exact` and for old times, the time itself. */
export function Time({ at, exact = false }: { at: string; exact?: boolean }): ReactNode {
  const seconds = (Date.parse(at) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const relative = unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "just now";
  return (
    <time dateTime={at} title={timeText(at)}>
      {exact || Math.abs(seconds) > MOST_RELATIVE_SECONDS ? timeText(at) : relative}
    </time>
  );
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
