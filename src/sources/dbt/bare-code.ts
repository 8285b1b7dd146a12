const TOKEN = /'[^'\n]*'|"[^"\n]*"|\{#[\s\S]*?#\}|--[^\n]*|\/\*[\s\S]*?\*\/|\{[{%]-?|-?[%}]\}|\w+|\S/g;

/** SQL with Jinja in it, without its comments, layout and letter case. */
export function bareCode(code: string): string {
  const bare = (token: string): string => {
    if (token.startsWith("{#")) return "";
    // Jinja runs in an SQL comment too.
    if (/^(--|\/\*)/.test(token)) return /\{[{%]|[%}]\}/.test(token) ? `${token.trim()} ` : "";
    if (/^['"]/.test(token)) return `${token} `;
    return `${token.toLowerCase().replace(/(?<=.)-|-(?=.)/, "")} `;
  };
  return (code.match(TOKEN) ?? []).map(bare).join("");
}

export const PYTHON_STRING_OR_COMMENT =
  /("""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*/g;

/** Python without its comments, blank lines, and the docstrings of its module and functions. */
export function barePython(code: string): string {
  const lines = code.replace(PYTHON_STRING_OR_COMMENT, "$1").split(/[ \t\r]*\n/);
  return lines
    .filter((line) => line.trim() !== "")
    .join("\n")
    .replace(/^("""|''')[\s\S]*?\1\n/, "")
    .replace(/^([ \t]*(?:def|class)\b.*:\n)[ \t]*("""|''')[\s\S]*?\2\n/gm, "$1");
}
