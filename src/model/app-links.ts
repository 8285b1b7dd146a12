/** The web app's views. A link holds its view after the `#`, so the app works under any path. */
export type AppView =
  | "home"
  | "search"
  | "asset"
  | "lineage"
  | "impact"
  | "sign-off"
  | "plans"
  | "plan"
  | "why"
  | "incidents"
  | "incident"
  | "privacy"
  | "erasure"
  | "health"
  | "unused"
  | "sql";

export type LinkParameters = Readonly<Record<string, string | null | undefined>>;

/** `base` is the app's public address, or empty for a link within the app. Safe inside Markdown and Slack links. */
export function appLink(base: string, view: AppView, parameters: LinkParameters = {}): string {
  const query = Object.entries(parameters)
    .flatMap(([key, value]) => (value ? `${key}=${encoded(value)}` : []))
    .join("&");
  const root = base && `${base.replace(/\/+$/, "")}/`;
  return `${root}#/${view === "home" ? "" : view}${query && `?${query}`}`;
}

function encoded(value: string): string {
  return new URLSearchParams({ v: value }).toString().slice(2).replaceAll("%3A", ":").replaceAll("*", "%2A");
}

/** An ASSET that names exactly this dataset or column. */
export function assetText(ref: {
  readonly namespace?: string;
  readonly dataset: string | null;
  readonly column?: string | null;
}): string {
  const column = ref.column && ref.column !== "*" ? `.${ref.column}` : "";
  return `${ref.namespace ? `${ref.namespace}::` : ""}${ref.dataset ?? ""}${column}`;
}

/** The app's public address in a form that no Markdown link can end early, or nothing if it is not a plain one. */
export function appAddress(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined;
  const { protocol, username, password, search, hash, origin, pathname } = new URL(text);
  if (!/^https?:$/.test(protocol) || username || password || search || hash || /[^\w.:/[\]-]/.test(origin))
    return undefined;
  return origin + pathname.replace(/[()|]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}
