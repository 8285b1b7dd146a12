import { createContext, Fragment, type ReactNode, useContext } from "react";
import type { AppView } from "../../src/model/app-links.js";
import type { Place } from "../../src/model/lineage.js";
import { placeText, timeText } from "../../src/report/words.js";
import { assetLink, type Named } from "../shell/router.js";

/** True in a saved HTML file, which has no server to ask or link to. */
export const Offline = createContext(false);

/** A message of the API, whose commands are in backticks. */
export function Prose({ text }: { text: string }): ReactNode {
  return text
    .split(/`([^`]+)`/)
    .map((piece, index) =>
      index % 2 ? <code key={index}>{piece}</code> : <Fragment key={index}>{breakable(piece)}</Fragment>,
    );
}

export function nameOf({ dataset, column }: Named): string {
  return `${dataset ?? "Result"}${column ? `.${column}` : ""}`;
}

const LONGEST_PLAIN_NAME = 40;
const LONG_WORD = /\S{28}/;

/** A long name or path breaks between its words, and not inside one. */
export function breakable(text: string): ReactNode {
  if (!LONG_WORD.test(text)) return text;
  return text.split(/(?<=[_/.])(?!_)/).flatMap((word, index) => [word, <wbr key={index} />]);
}

/** In a long name, what comes before the table's own part is set back, and the line may break there. */
export function Name({ of }: { of: Named }): ReactNode {
  const name = nameOf(of);
  const cut = name.length > LONGEST_PLAIN_NAME ? (of.dataset ?? "").lastIndexOf(".") + 1 : 0;
  return (
    <>
      {cut > 0 && (
        <span className="qualifier">
          {name.slice(0, cut)}
          <wbr />
        </span>
      )}
      {breakable(name.slice(cut))}
    </>
  );
}

export function AssetLink({ to, view = "asset" }: { to: Named; view?: AppView }): ReactNode {
  const isLinked = !useContext(Offline) && to.dataset !== null && !("reader" in to);
  return (
    <a className="name" href={isLinked ? assetLink(view, to) : undefined}>
      <Name of={to} />
    </a>
  );
}

export function PlaceText({ at }: { at: Place | undefined }): ReactNode {
  return at && <span className="place">{breakable(placeText(at))}</span>;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;
const MOST_RELATIVE_SECONDS = 30 * 86_400;

/** "3 hours ago", or the date of what is long past, or with `exact`, the time itself. */
export function Time({ at, exact = false }: { at: string; exact?: boolean }): ReactNode {
  const seconds = (Date.parse(at) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const relative = unit ? RELATIVE.format(Math.trunc(seconds / size), unit) : "just now";
  return (
    <time dateTime={at} title={timeText(at)}>
      {exact ? timeText(at) : Math.abs(seconds) > MOST_RELATIVE_SECONDS ? at.slice(0, 10) : relative}
    </time>
  );
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
