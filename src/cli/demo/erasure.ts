import { erasureText } from "../../report/erasure-text.js";
import { privacyText } from "../../report/privacy-text.js";
import { count } from "../../report/words.js";
import { type Story, typed } from "./story.js";

const SOURCE = "raw.customers.email";
/** A request starts where the person saw their address, which is seldom where it entered. */
const SEEN_IN = "mailing_list.email";
const REFERENCE = "DSR-1042";

export const erasure: Story = {
  name: "erasure",
  title: "A customer asks for their email address to be erased",
  async tell({ knockon }) {
    const privacy = await knockon.privacy(SOURCE);
    const result = await knockon.openErasure(SEEN_IN, { reference: REFERENCE });
    const { readable, hashed } = privacy.summary;
    const unseen = result.items.filter(({ group }) => group === "unseen").length;
    return {
      result,
      outcome:
        `It has ${count(readable, "readable copy", "readable copies")} and ${hashed} hashed. ` +
        `The checklist has ${count(result.items.length, "item")}, ${unseen} of them beyond what lineage sees.`,
      lines: [
        ...typed(`privacy ${SOURCE}`),
        ...privacyText(privacy, false),
        ...typed(`erasure open ${SEEN_IN} --reference ${REFERENCE}`),
        ...erasureText(result, false),
      ],
    };
  },
};
