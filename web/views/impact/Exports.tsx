import { Copy, Download } from "lucide-react";
import type { ReactNode } from "react";
import type { Impact } from "../../../src/analysis/impact/types.js";
import { impactCsv } from "../../../src/report/csv.js";
import { TaskButton } from "../../ui/controls.js";
import { copy, download } from "../../ui/download.js";

interface Props<Whole> {
  /** Gives every consumer, and not only those on show. */
  readonly load: () => Promise<Whole>;
  readonly markdown: (whole: Whole) => Iterable<string>;
}

/** The same text as the command line prints. */
export function Exports<Whole extends Pick<Impact, "affected">>({ load, markdown }: Props<Whole>): ReactNode {
  const saveCsv = async (): Promise<string> => {
    download("impact.csv", new Blob([...impactCsv(await load())], { type: "text/csv" }));
    return "Saved";
  };
  const copyMarkdown = async (): Promise<string> => copy([...markdown(await load())].join(""), "impact.md");
  return (
    <>
      <TaskButton icon={Copy} label="Copy as Markdown" run={copyMarkdown} />
      <TaskButton icon={Download} label="CSV" run={saveCsv} />
    </>
  );
}
