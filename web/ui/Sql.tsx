import { type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import type { Span } from "./sql-span.js";

const KEYWORDS =
  "select|from|where|join|left|right|inner|outer|full|cross|on|using|group|order|by|having|qualify|limit|union|all|" +
  "distinct|with|as|case|when|then|else|end|and|or|not|in|is|null|over|partition|filter|create|replace|table|view|" +
  "insert|into|values|update|set|delete|merge|between|like|exists|cast";
/** Only for colour: a token that this gets wrong is still shown as it is. */
const TOKEN = new RegExp(`(--.*|/\\*[^]*?(?:\\*/|$))|('[^']*')|\\b(${KEYWORDS})\\b`, "gi");

function coloured(text: string): ReactNode[] {
  const pieces: ReactNode[] = [];
  let done = 0;
  for (const { 0: token, 1: comment, 2: literal, index } of text.matchAll(TOKEN)) {
    pieces.push(
      text.slice(done, index),
      <span key={index} className={comment ? "comment" : literal ? "literal" : "keyword"}>
        {token}
      </span>,
    );
    done = index + token.length;
  }
  return [...pieces, text.slice(done)];
}

interface Props {
  readonly label: string;
  readonly text: string;
  readonly firstLine?: number;
  readonly span?: Span;
}

export function Sql({ label, text, firstLine = 1, span }: Props): ReactNode {
  const ref = useRef<HTMLElement>(null);
  const shown = text.trimEnd();
  const [start, end] = span ?? [shown.length, shown.length];
  const parts = useMemo(
    () => [shown.slice(0, start), shown.slice(start, end), shown.slice(end)].map(coloured),
    [shown, start, end],
  );
  useLayoutEffect(() => {
    const mark = start < end ? ref.current?.querySelector("mark") : undefined;
    if (!mark || !ref.current) return;
    const { clientWidth, clientHeight } = ref.current;
    const overhang = mark.offsetLeft + Math.min(mark.offsetWidth, clientWidth * 0.7) - clientWidth * 0.95;
    ref.current.scrollTo(Math.max(0, overhang), mark.offsetTop - clientHeight / 3);
  }, [start, end]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <figure ref={ref} className="sql" aria-label={label} tabIndex={0}>
      <pre className="numbers" aria-hidden="true">
        {shown.split("\n").map((_, index) => `${firstLine + index}\n`)}
      </pre>
      <pre>
        {parts[0]}
        {start < end && <mark>{parts[1]}</mark>}
        {parts[2]}
      </pre>
    </figure>
  );
}
