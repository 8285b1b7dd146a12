const THEME_KEY = "knockon-theme";

/** A browser may refuse storage, as it does to a file in a sandboxed frame. */
export function remembered(key: string): string | undefined {
  try {
    return localStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string): void {
  try {
    localStorage.setItem(key, value);
  } catch {
    // It then lasts as long as the page does.
  }
}

export function applyStoredTheme(): void {
  const theme = remembered(THEME_KEY);
  if (theme) document.documentElement.dataset.theme = theme;
}

export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  remember(THEME_KEY, dataset.theme);
}
