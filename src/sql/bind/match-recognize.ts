import { computed, constant, Role, rowsAfter } from "../flow/flow.js";
import { Column, NO_KEYS, Relation } from "../flow/relation.js";
import type { MatchSource } from "../tree/query.js";
import { bindExpression, bindInfluence, bindSortKeys } from "./expression.js";
import { bindApart } from "./from.js";
import type { Scope } from "./scope.js";
import { implicitLabel } from "./select-list.js";

export function bindMatch(match: MatchSource, scope: Scope): Relation {
  const { script } = scope;
  const { inner, relation } = bindApart(match.source, scope);
  for (const name of new Set(match.variables.map((variable) => variable.key)))
    inner.bindHidden(relation, name);

  const partition = match.partitionBy.map(
    (key, position) => new Column(implicitLabel(key, position, inner), bindExpression(key, inner)),
  );
  const rows = rowsAfter("match", [
    relation.rows,
    constant(`${match.pattern} ${match.allRows}`),
    ...match.partitionBy.map((key) => bindInfluence(Role.window, key, inner)),
    ...bindSortKeys(Role.window, match.orderBy, inner),
    ...match.definitions.map((definition) => bindInfluence(Role.filter, definition, inner)),
  ]);
  const measures = match.measures.map(({ value, alias }, position) => {
    const flow = computed(Role.copy, "measure", [bindExpression(value, inner), rows]).at(
      script.locate(value),
    );
    return new Column(alias ? script.label(alias) : implicitLabel(value, position, inner), flow);
  });
  const columns = [...(match.allRows ? relation.columns : partition), ...measures];
  return new Relation(columns, rows, NO_KEYS, relation.origins);
}
