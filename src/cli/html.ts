import { webFile } from "../app/web-files.js";
import { type EmbeddedReport, htmlReport } from "../report/html.js";
import { print } from "./output.js";

export async function printHtml(result: EmbeddedReport["result"], markdown: Iterable<string>): Promise<void> {
  const bundle = { script: await webFile("app.js"), style: await webFile("app.css") };
  await print(
    htmlReport({ result, createdAt: new Date().toJSON(), markdown: [...markdown].join("") }, bundle),
  );
}
