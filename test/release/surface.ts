import { OPERATIONS } from "../../src/app/operations.js";
import { buildProgram } from "../../src/cli/program.js";
import * as library from "../../src/index.js";
import wire from "../../src/server/wire.schema.json";
import { serving } from "../server/serving.js";

function commandsUnder(command, path = "") {
  const flags = command.options.map(({ long }) => long);
  return [
    [`command knockon${path}`, flags],
    ...command.commands.flatMap((each) => commandsUnder(each, `${path} ${each.name()}`)),
  ];
}

/** The names that users' programs can hold on to, by where they are found. */
export async function surface() {
  const knockon = await library.open({ db: ":memory:" });
  await knockon.close();
  const { routes } = await serving();
  // Names with brackets are made up by the generator, and change with the source.
  const shapes = Object.entries(wire.definitions).filter(
    ([name, { properties }]) => properties && /^\w+$/.test(name),
  );
  const groups = [
    ["exports", Object.keys(library)],
    ["methods", Object.keys(knockon)],
    ...commandsUnder(buildProgram()),
    ...Object.values(OPERATIONS).map(({ method, path, parameters = {} }) => [
      `operation ${method} ${path}`,
      Object.keys(parameters),
    ]),
    ...[...routes.keys()]
      .filter((route) => /^(GET|POST) \/(api\/v1|healthz|metrics|openapi)/.test(route))
      .map((route) => [`route ${route}`, []]),
    ...shapes.map(([name, { properties }]) => [`shape ${name}`, Object.keys(properties)]),
  ];
  return groups.map(([where, names]) => `${where} = ${names.toSorted().join(" ")}`.trim()).sort();
}
