import { Search, SunMoon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { AppView } from "../../src/model/app-links.js";
import { Dialog } from "../ui/Dialog.js";
import { Account } from "./Account.js";
import { link } from "./router.js";
import { SearchBox } from "./SearchBox.js";
import { switchTheme } from "./theme.js";

const SECTIONS: readonly { view: AppView; title: string; also?: AppView }[] = [
  { view: "home", title: "Home" },
  { view: "incidents", title: "Incidents", also: "incident" },
  { view: "plans", title: "Plans", also: "plan" },
  { view: "privacy", title: "Privacy", also: "erasure" },
  { view: "health", title: "Health" },
  { view: "unused", title: "Unused" },
  { view: "sql", title: "SQL" },
];

export function Brand(): ReactNode {
  return (
    <>
      <svg viewBox="0 0 32 32" className="logo" aria-hidden="true">
        <rect width="32" height="32" rx="8" />
        <path d="M7 23l5-13M16.5 23l2-14M24.5 23V9" />
      </svg>
      knockon
    </>
  );
}

export function ThemeButton(): ReactNode {
  return (
    <button
      type="button"
      className="button quiet"
      aria-label="Switch between light and dark"
      onClick={switchTheme}
    >
      <SunMoon />
    </button>
  );
}

export function Header({ view }: { view: string }): ReactNode {
  const [searching, setSearching] = useState(false);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      const isShortcut = event.metaKey || event.ctrlKey ? event.key === "k" : event.key === "/" && !isTyping;
      if (!isShortcut) return;
      event.preventDefault();
      setSearching(true);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <header className="top">
      <button type="button" className="button skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to content
      </button>
      <a className="brand" href={link("home")}>
        <Brand />
      </a>
      <nav aria-label="Sections">
        {SECTIONS.map((section) => (
          <a
            key={section.view}
            href={link(section.view)}
            aria-current={view === section.view || view === section.also ? "page" : undefined}
          >
            {section.title}
          </a>
        ))}
      </nav>
      <button type="button" className="search-button" aria-label="Search" onClick={() => setSearching(true)}>
        <Search />
        <span>Search</span>
        <kbd>/</kbd>
      </button>
      <ThemeButton />
      <Account />
      {searching && (
        <Dialog title="Search" bare onClose={() => setSearching(false)}>
          <SearchBox onChosen={() => setSearching(false)} />
        </Dialog>
      )}
    </header>
  );
}
