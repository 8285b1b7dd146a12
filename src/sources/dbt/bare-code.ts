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
