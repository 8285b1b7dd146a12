import type {
  CauseInputs,
  CauseResults,
  MissedConsumerOptions,
  OpenIncidentOptions,
  WhyOptions,
} from "../../app/cause/operations.js";
import type { Knockon } from "../../app/knockon.js";
import { publicUrl } from "../../app/public-url.js";
import { KnockonError } from "../../model/errors.js";
import { incidentMarkdown, whyMarkdown } from "../../report/cause-markdown.js";
import { rerunsText, whyText } from "../../report/cause-text.js";
import { answerText, deliveriesText, incidentsText, incidentText } from "../../report/incident-text.js";
import { linkLines } from "../../report/links.js";
import { type Globals, withKnockon } from "../connect.js";
import { print, printResult, warn } from "../output.js";
import { refuseTwoFormats } from "./questions.js";

type Layout = { readonly full?: boolean; readonly format?: string };

export async function why(
  [asset = ""]: string[],
  { format, full = false, ...options }: WhyOptions & Layout,
  globals: Globals,
): Promise<void> {
  refuseTwoFormats(globals, format);
  const result = await withKnockon(globals, (knockon) => knockon.why(asset, options));
  if (format === "markdown") return print(whyMarkdown(result));
  await printResult({ json: globals.json || format === "json" }, result, () => whyText(result, full));
}

/** `impact` with --run, --partition or --dataset-version. */
export async function reruns(
  [asset]: string[],
  given: CauseInputs["reruns"] & Layout,
  globals: Globals,
): Promise<void> {
  const { format, full = false, run, partition, datasetVersion, namespace, environment, ...others } = given;
  const [other] = [
    ...Object.keys(others),
    ...(format && format !== "text" && format !== "json" ? [`format ${format}`] : []),
  ];
  if (other) {
    const flag = `--${other.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    throw new KnockonError(
      "bad-option",
      `${flag} does not go with a run, a partition or a version.`,
      "Leave it out.",
    );
  }
  refuseTwoFormats(globals, format);
  const result = await withKnockon(globals, (knockon) =>
    knockon.reruns({ asset, run, partition, datasetVersion, namespace, environment }),
  );
  await printResult({ json: globals.json || format === "json" }, result, () => rerunsText(result, full));
}

export async function incidents(
  _: string[],
  options: CauseInputs["incidents"],
  globals: Globals,
): Promise<void> {
  await printResult(
    globals,
    await withKnockon(globals, (knockon) => knockon.incidents(options)),
    incidentsText,
  );
}

export function open(
  [asset = ""]: string[],
  { full = false, ...options }: OpenIncidentOptions & Layout,
  globals: Globals,
): Promise<void> {
  return withKnockon(globals, async (knockon) => {
    const appUrl = await publicUrl();
    const incident = await knockon.openIncident(asset, options);
    if (!incident.created) warn(`${incident.id} is already open for this, so nobody is told again.`);
    await printResult(globals, incident, () => [
      ...incidentText(incident, full),
      ...linkLines(appUrl, "incident", incident.id),
    ]);
    await reportDeliveries(knockon, incident, globals);
  });
}

/** The answer is printed first, so that no webhook holds it up. A server sends by itself. */
async function reportDeliveries(
  knockon: Knockon,
  { id, deliveries }: CauseResults["incident"],
  { server }: Globals,
): Promise<void> {
  if (server !== undefined || deliveries.every(({ deliveredAt }) => deliveredAt)) return;
  await knockon.deliverNotifications();
  const earlier = new Set(deliveries.flatMap((each) => (each.deliveredAt ? each.id : [])));
  for (const { id: sent, webhook, deliveredAt, lastError = "It is under way." } of (
    await knockon.incident(id)
  ).deliveries) {
    if (earlier.has(sent)) continue;
    warn(
      deliveredAt
        ? `Notified ${webhook}.`
        : `Could not notify ${webhook} yet. ${lastError} \`knockon serve\` or \`knockon incident deliver\` tries again.`,
    );
  }
}

export async function show(
  [id = ""]: string[],
  { format, full = false }: Layout,
  globals: Globals,
): Promise<void> {
  refuseTwoFormats(globals, format);
  const incident = await withKnockon(globals, (knockon) => knockon.incident(id));
  const appUrl = await publicUrl();
  if (format === "markdown") return print(incidentMarkdown(incident, appUrl));
  await printResult({ json: globals.json || format === "json" }, incident, () => [
    ...incidentText(incident, full),
    ...linkLines(appUrl, "incident", incident.id),
  ]);
}

export async function acknowledge(
  [id = ""]: string[],
  options: { readonly owner: string; readonly by?: string },
  globals: Globals,
): Promise<void> {
  const incident = await withKnockon(globals, (knockon) => knockon.acknowledgeIncident(id, options));
  await printResult(globals, incident, () =>
    incident.tell
      .filter(({ owner, respondBy, acknowledged }) => owner !== null && (respondBy || acknowledged))
      .map((each) => [`${incident.id}  ${each.owner}: ${answerText(each, incident)}`]),
  );
}

export function missed(
  [id = "", consumer = ""]: string[],
  options: MissedConsumerOptions,
  globals: Globals,
): Promise<void> {
  return withKnockon(globals, async (knockon) => {
    const incident = await knockon.addMissedConsumer(id, consumer, options);
    await printResult(globals, incident, () => [
      ...incidentText(incident, false),
      [],
      [
        "It is now in `knockon defects`. To mend the graph, scan its code or declare it under `consumers` in knockon.yml.",
      ],
    ]);
    await reportDeliveries(knockon, incident, globals);
  });
}

export async function resolve(
  [id = ""]: string[],
  options: { readonly note?: string },
  globals: Globals,
): Promise<void> {
  const incident = await withKnockon(globals, (knockon) => knockon.resolveIncident(id, options));
  await printResult(globals, incident, () => [
    [`${incident.id} is resolved, and no longer makes any asset suspect.`],
  ]);
}

export async function deliver(_: string[], __: object, globals: Globals): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.deliverNotifications());
  await printResult(globals, result, deliveriesText);
  if (result.waiting.length > 0) process.exitCode = 1;
}
