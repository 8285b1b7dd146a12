import { resolveAsset } from "../../analysis/asset/resolve.js";
import { Labels } from "../../analysis/privacy/labels.js";
import { privacyOf } from "../../analysis/privacy/privacy.js";
import { withInherited } from "../../analysis/privacy/seeds.js";
import { KnockonError } from "../../model/errors.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { LabelDecision } from "../../model/privacy.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import { ask, narrowedView, type Project } from "../questions.js";
import { listErasures, openErasure, recordErasure, showErasure, timeAfter } from "./erasure.js";
import type { PrivacyInputs } from "./operations.js";
import { exportProv } from "./prov.js";

export const HANDLERS: Handlers<keyof PrivacyInputs> = {
  async privacy(project, input) {
    const asOf = input.asOf && timeOf(input.asOf);
    const decisions = (await project.store.records.labelDecisions()).filter(({ at }) => !asOf || at <= asOf);
    return ask(project, input, async (context) => {
      const asset = input.asset === undefined ? undefined : await resolveAsset(context, input.asset, input);
      const privacy = privacyOf(context, new Labels(context.stewards, decisions), asset, input);
      return { ...privacy, gaps: [...(asset?.gaps ?? []), ...privacy.gaps, ...narrowedView(input)] };
    });
  },
  exportProv,
  label,
  openErasure,
  erasure: (project, { reference }) => showErasure(project, reference),
  erasures: listErasures,
  recordErasure,
};

async function label(project: Project, input: PrivacyInputs["label"]): Promise<LabelDecision> {
  const { decision, by, reason, downstream } = input;
  const until = input.until && timeOf(input.until);
  if (decision !== "exception" && (until || downstream)) {
    throw new KnockonError("bad-option", "Only an exception takes until or downstream.", "Leave them out.");
  }
  const { records } = project.store;
  const at = timeAfter((await records.labelDecisions()).at(-1)?.at);
  if (until && until <= at) {
    throw new KnockonError(
      "bad-option",
      `The exception would have run out already (${until}).`,
      "Give a date that is still to come.",
    );
  }
  const subject = await ask(project, {}, async (context) => {
    const { dataset, column } = await resolveAsset(context, input.asset, input);
    const { namespace, name, environment } = context.graph.dataset(dataset);
    if (column === null) {
      throw new KnockonError(
        "bad-option",
        `${name} is a dataset.`,
        "Name one of its columns, or write an exception for all of it in knockon.yml.",
      );
    }
    const [seed] = withInherited(context.graph, [{ dataset, column }], new Labels(context.stewards));
    const classifications = seed?.classifications.map((each) => each.label) ?? [];
    if (classifications.length === 0 && decision !== "withdraw") {
      throw new KnockonError(
        "no-label",
        `${name}.${column} holds no value of a classified column, and its name suggests no label.`,
        "To classify it, list it under classifications in knockon.yml.",
      );
    }
    return {
      namespace,
      dataset: name,
      environment,
      column,
      exposure: seed?.exposure ?? "readable",
      classifications,
    };
  });
  const made = withoutBlanks({ ...subject, decision, reason, by, at, until, downstream });
  await records.addLabelDecision(made);
  return made;
}
