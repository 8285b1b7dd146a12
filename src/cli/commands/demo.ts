import { type Demo, withDemo } from "../../app/demo.js";
import { KnockonError } from "../../model/errors.js";
import { scanText } from "../../report/store-text.js";
import { dim, type Line, styled } from "../../report/terminal.js";
import { type Globals, refuseServer } from "../connect.js";
import { STORIES } from "../demo/stories.js";
import { type Story, typed } from "../demo/story.js";
import { printResult } from "../output.js";

export async function demo(
  [name]: string[],
  { open }: { readonly open?: boolean },
  globals: Globals,
): Promise<void> {
  refuseServer(globals, "demo");
  const story = name === undefined ? STORIES[0] : storyNamed(name);
  if (open) return (await import("../demo/open.js")).openDemo(globals);
  await withDemo(globals.db, async (shop) => {
    const { result, lines } = await story.tell(shop);
    const others = name === undefined && !globals.json ? await outcomesOf(STORIES.slice(1), shop) : [];
    await printResult(globals, result, () => [
      [`A small shop's pipeline, in ${shop.folder}`],
      ...typed("scan"),
      ...scanText({ ...shop.scan, gaps: [] }, false),
      ...lines,
      ...others,
      [],
      ["See it in your browser: ", styled("bold", "knockon demo --open")],
      globals.db === undefined
        ? [dim("Nothing was stored. To keep it and ask more: knockon demo --db shop.db")]
        : [],
      [dim("In your own project: knockon scan . && knockon impact TABLE.COLUMN --change drop")],
    ]);
  });
}

function storyNamed(name: string): Story {
  const story = STORIES.find((each) => each.name === name.toLowerCase());
  if (story) return story;
  const names = STORIES.map((each) => each.name).join(", ");
  throw new KnockonError("bad-option", `The demo has no story "${name}".`, `Use one of: ${names}.`);
}

async function outcomesOf(stories: readonly Story[], shop: Demo): Promise<Line[]> {
  const lines: Line[] = [];
  for (const story of stories) {
    const { outcome } = await story.tell(shop);
    lines.push([], [styled("bold", story.title), dim(`  knockon demo ${story.name}`)], [`  ${outcome}`]);
  }
  return lines;
}
