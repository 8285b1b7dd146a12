import { SaxesParser } from "saxes";
import type { Place } from "../../model/lineage.js";
import { MOST_NESTING, malformed, placesIn } from "../bi/text.js";

export interface Element {
  readonly tag: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: Element[];
  text: string;
  readonly at: Place;
}

/** Tableau writes a new feature twice: `_.fcp.Feature.true...tag` for versions that have it, and `false` for the rest. */
const FEATURE = /^_\.fcp\.[^.]+\.(true|false)\.\.\./;
const FIX = "Save it again from Tableau";

export function parseXml(text: string, file: string): Element {
  const placeOf = placesIn(text, file);
  const parser = new SaxesParser();
  const root: Element = { tag: "", attributes: {}, children: [], text: "", at: placeOf(0) };
  const open = [root];
  let start = 0;
  const fail = (problem: string): never => {
    throw malformed(placeOf(parser.position), problem, FIX);
  };
  parser.on("error", ({ message }) => fail(`this is not valid XML: ${message.replace(/^\d+:\d+: /, "")}`));
  parser.on("doctype", () =>
    fail("it has a DOCTYPE, which Tableau never writes. XML entities are not expanded."),
  );
  parser.on("opentagstart", ({ name }) => {
    start = Math.max(0, parser.position - name.length - 2);
  });
  parser.on("opentag", (tag) => {
    if (open.length > MOST_NESTING * 5)
      fail(`its elements are nested too deeply, past the limit of ${MOST_NESTING * 5} levels.`);
    const attributes = Object.fromEntries(
      Object.entries(tag.attributes).flatMap(([name, value]) =>
        FEATURE.exec(name)?.[1] === "false" ? [] : [[name.replace(FEATURE, ""), value]],
      ),
    );
    const element = {
      tag: tag.name.replace(FEATURE, ""),
      attributes,
      children: [],
      text: "",
      at: placeOf(start),
    };
    if (FEATURE.exec(tag.name)?.[1] !== "false") open.at(-1)?.children.push(element);
    open.push(element);
  });
  const addText = (piece: string): void => {
    const element = open.at(-1);
    if (element && element.tag !== "thumbnail") element.text += piece;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => open.pop());
  parser.write(text.replace(/^\s+(?=<\?xml)/, "")).close();
  return root.children[0] ?? root;
}

/** The elements at the end of a path of tags. */
export function select(from: Element | undefined, ...path: string[]): Element[] {
  return path.reduce(
    (found, tag) => found.flatMap(({ children }) => children.filter((child) => child.tag === tag)),
    from ? [from] : [],
  );
}

export function descendants(from: Element): Element[] {
  const found = [...from.children];
  for (const { children } of found) for (const child of children) found.push(child);
  return found;
}

const NAME = /\[((?:[^\]]|\]\])*)\]/g;

/** The parts of `[a].[b]`. */
export function bracketed(text: string | undefined): string[] {
  return [...(text ?? "").matchAll(NAME)].map(([, name = ""]) => name.replaceAll("]]", "]"));
}
