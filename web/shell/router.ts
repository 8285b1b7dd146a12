import { useEffect, useMemo, useSyncExternalStore } from "react";
import { type AppView, appLink, assetText, type LinkParameters } from "../../src/model/app-links.js";

export type Parameters = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly view: string;
  readonly parameters: Parameters;
}

/** A dataset or column, as any answer names it. */
export interface Named {
  readonly namespace?: string;
  readonly dataset: string | null;
  readonly column?: string | null;
  readonly environment?: string;
}

function routeOf(hash: string): Route {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const given = [...new URLSearchParams(query)].filter(([, value]) => value !== "");
  return { view: view || "home", parameters: Object.fromEntries(given) };
}

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => routeOf(hash), [hash]);
}

export function link(view: AppView, parameters?: LinkParameters): string {
  return appLink("", view, parameters);
}

/** The time that is being looked at goes along. */
export function assetLink(view: AppView, named: Named, more?: LinkParameters): string {
  const { asOf } = routeOf(location.hash).parameters;
  return link(view, { asset: assetText(named), environment: named.environment, asOf, ...more });
}

export function go(href: string): void {
  location.hash = href;
}

/** Changes what the view shows, in its address, without adding a step to the history. */
export function adjust(changes: LinkParameters): void {
  const { view, parameters } = routeOf(location.hash);
  history.replaceState(null, "", link(view as AppView, { ...parameters, ...changes }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · knockon`;
  }, [title]);
}
