import { Copy, Download } from "lucide-react";
import type { ReactNode } from "react";
import type { Impact } from "../../../src/analysis/impact/types.js";
import { impactCsv } from "../../../src/report/csv.js";
import { impactMarkdown } from "../../../src/report/impact-markdown.js";
import { TaskButton } from "../../ui/controls.js";
import { copy, download } from "../../ui/download.js";

/** The same text as the command line prints, for every consumer and not only those on show. */
export function Exports({ load, markdown }: { load: () => Promise<Impact>; markdown?: string }): ReactNode {
  const saveCsv = async (): Promise<string> => {
    download("impact.csv", new Blob([...impactCsv(await load())], { type: "text/csv" }));
    return "Saved";
  };
  const copyMarkdown = async (): Promise<string> =>
    copy(markdown ?? [...impactMarkdown(await load())].join(""), "impact.md");
  return (
    <>
      <TaskButton icon={Copy} label="Copy as Markdown" run={copyMarkdown} />
      <TaskButton icon={Download} label="CSV" run={saveCsv} />
    </>
  );
}
