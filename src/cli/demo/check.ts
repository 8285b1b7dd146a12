import { withEditedCopy } from "../../app/gate/demo.js";
import type { Check } from "../../app/gate/operations.js";
import { checkText, signOffLines, verdictLine } from "../../report/check-text.js";
import { dim, styled } from "../../report/terminal.js";
import { count } from "../../report/words.js";
import { type Story, typed } from "./story.js";

const EDIT = {
  file: "raw/tables.sql",
  from: "discount_amount integer",
  to: "discount_amount decimal(12, 2)",
};
const REASON = "Cents are allowed in the VAT return";

export const check: Story = {
  name: "check",
  title: "A pull request turns discount_amount from integer to decimal",
  tell: ({ folder }) =>
    withEditedCopy(folder, EDIT, async (knockon) => {
      // The untouched example stands for the main branch.
      const run = async (): Promise<Check> => ({
        ...(await knockon.check({ base: folder })),
        base: { name: "main" },
      });
      const before = await run();
      const { digest, awaiting, affected } = before;
      for (const owner of awaiting)
        await knockon.approve({ digest, owner, by: `${owner}@example.com`, reason: REASON });
      const after = await run();
      const owners = [...new Set(affected.flatMap((consumer) => consumer.owners))];
      return {
        result: { before, after },
        outcome:
          `It reaches ${count(affected.length, "consumer")}, of ${owners.join(", ")} and nobody else: ` +
          `${before.verdict}. Once ${awaiting.join(" and ")} signs off: ${after.verdict}.`,
        lines: [
          [],
          [dim(`A branch edits ${EDIT.file}:`)],
          [styled("red", `- ${EDIT.from}`)],
          [styled("green", `+ ${EDIT.to}`)],
          ...typed("check --base main"),
          ...checkText(before, false),
          ...awaiting.flatMap((owner) =>
            typed(`approve --digest ${digest} --owner ${owner} --reason "${REASON}"`),
          ),
          ...typed("check --base main"),
          verdictLine(after),
          ...signOffLines(after, false),
        ],
      };
    }),
};
