import { hash } from "node:crypto";
import type { Check } from "../analysis/gate/types.js";
import type { Impact } from "../analysis/impact/types.js";

/** The built web app. */
export interface Bundle {
  readonly script: string;
  readonly style: string;
}

export interface EmbeddedReport {
  readonly result: Impact | Check;
  readonly createdAt: string;
  /** What "Copy as Markdown" gives. */
  readonly markdown: string;
}

/** One file that opens with no server. Users' text is only ever in the JSON, which no browser runs. */
export function* htmlReport(report: EmbeddedReport, { script, style }: Bundle): Generator<string> {
  const allowed = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${allowed(script)}`,
    `style-src ${allowed(style)}`,
    "font-src data:",
    "img-src blob: data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${"verdict" in report.result ? "Check" : "Impact"} · knockon</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This report needs JavaScript.</noscript>
<script id="report" type="application/json">`;
  yield JSON.stringify(report).replaceAll("<", "\\u003c");
  yield `</script>\n<script>${script}</script>\n</body>\n</html>\n`;
}
