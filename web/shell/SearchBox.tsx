import { Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import type { Match } from "../../src/analysis/search.js";
import { usageText } from "../../src/report/usage-text.js";
import { count } from "../../src/report/words.js";
import { useAnswer } from "../api/queries.js";
import { KindIcon, TierBadge } from "../ui/badges.js";
import { useSettled } from "../ui/settled.js";
import { breakable } from "../ui/text.js";
import { assetLink, go, link } from "./router.js";

const MOST_MATCHES = 8;
const TYPING_PAUSE_MS = 120;

export function MatchLabel({ match }: { match: Match }): ReactNode {
  return (
    <>
      <KindIcon kind={match.column === null ? match.kind : "column"} />
      <span className="grow">
        <span className={match.column === null ? "strong" : "muted"}>{breakable(match.dataset)}</span>
        {match.column !== null && (
          <span className="strong">
            .<wbr />
            {breakable(match.column)}
          </span>
        )}
        {match.description && <span className="clipped muted small">{match.description}</span>}
      </span>
      <span className="muted small wide-only">
        {[match.environment, usageText(match.usage), ...match.owners].filter(Boolean).join(" · ")}
      </span>
      <TierBadge tier={match.tier} />
    </>
  );
}

export function SearchBox({ onChosen }: { onChosen?: () => void }): ReactNode {
  const id = useId();
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const asked = useSettled(text.trim(), TYPING_PAUSE_MS);
  const answer = useAnswer("search", asked ? { text: asked, limit: MOST_MATCHES } : undefined, {
    keep: true,
  });
  const { matches = [], total = 0, suggestions = [] } = (text.trim() && answer.data) || {};
  const all = link("search", { text: text.trim() });
  const options = [
    ...matches.map((match) => ({ href: assetLink("asset", match), label: <MatchLabel match={match} /> })),
    ...suggestions.map((asset) => ({ href: link("asset", { asset }), label: `Did you mean ${asset}?` })),
    ...(total > matches.length ? [{ href: all, label: `See all ${count(total, "match", "matches")}` }] : []),
  ];
  const isCurrent = asked === text.trim() && !answer.isPlaceholderData;

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined && options.length > 0) {
      event.preventDefault();
      setActive((active + step) % options.length);
    } else if (event.key === "Enter" && text.trim()) {
      event.preventDefault();
      // The options on show may still be those of what was typed a moment ago.
      go((isCurrent && options[active]?.href) || all);
      onChosen?.();
    } else if (event.key === "Escape") setText("");
  };
  return (
    <div className="search-box">
      <Search />
      <input
        role="combobox"
        aria-label="Search tables, columns and dashboards"
        aria-expanded={options.length > 0}
        aria-controls={id}
        aria-activedescendant={options[active] && `${id}-${active}`}
        placeholder="Find a table, column or dashboard"
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div
        id={id}
        role="listbox"
        aria-label="Matches"
        aria-busy={options.length > 0 && !isCurrent}
        className="matches"
        hidden={options.length === 0}
      >
        {options.map(({ href, label }, index) => (
          <a
            key={href}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === active}
            tabIndex={-1}
            href={href}
            onClick={onChosen}
          >
            {label}
          </a>
        ))}
      </div>
      {text.trim() && options.length === 0 && (
        <p className="matches muted" role="status">
          {answer.error?.message ?? (isCurrent && answer.data ? "Nothing matches." : "Searching…")}
        </p>
      )}
    </div>
  );
}
