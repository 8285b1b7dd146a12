import { ANY_COLUMN } from "../../model/lineage.js";
import { structFields } from "../../model/struct-type.js";
import { anyOf, computed, constant, Flow, isIndirect, NOTHING, possibly, Role } from "./flow.js";
import { hashText, mix } from "./hash.js";
import { Column, flowsOf, type Label, labelOf, OPEN, Relation } from "./relation.js";
import type { Source } from "./source.js";

export interface FieldRequest {
  readonly label: Label;
  /** A JSON key: a stored column has no node for it, so the column as a whole is the source. */
  readonly json?: boolean;
  /** Told of each source column or field that the request names. */
  readonly named?: (source: Source) => void;
}

/** A struct, or a whole row, made of these columns. */
export function structOf(columns: readonly Column[], json = false): Flow {
  let hash = json ? 1 : 2;
  for (const column of columns) hash = mix(mix(hash, hashText(column.key)), column.flow.hash);
  const flow = new Flow(Role.transform, flowsOf(columns), hash);
  flow.shape = new Relation(columns, NOTHING);
  flow.shape.json = json;
  return flow;
}

/** One field of a value, kept apart from its other fields as far as that is known. */
export function fieldOf(flow: Flow, request: FieldRequest, depth = 0): Flow {
  const { source, shape } = flow;
  if (source) {
    if (source.column === null || (request.json && source.column !== ANY_COLUMN)) return flow;
    const child = source.child(request.label.name);
    child.type ??= structFields(source.type)?.find(
      ({ name }) => name.toLowerCase() === request.label.key,
    )?.type;
    request.named?.(child);
    return child.flow;
  }
  if (flow.keepsFields) return fieldOfParts(flow, request, depth);
  return (shape && fieldOfShape(shape, request)) ?? computed(Role.transform, request.label.key, [flow]);
}

function fieldOfShape(shape: Relation, request: FieldRequest): Flow | undefined {
  const column = shape.find(request.label);
  if (column) {
    if (column.via) request.named?.(column.via);
    return column.flow;
  }
  const flows = shape.open
    .filter((open) => open.mayHold(request.label))
    .map((open) => fieldOf(open.flow, request));
  return flows.length > 1 ? possibly(anyOf(flows)) : flows[0];
}

function memoKeyOf({ json, label }: FieldRequest): string {
  return json ? `:${label.name}` : `.${label.name}`;
}

const DEEPEST_RECURSION = 200;

/** Takes the field from the deepest flows first, so that a long chain needs no deep recursion. */
function takeFromBelow(top: Flow, request: FieldRequest): void {
  const memoKey = memoKeyOf(request);
  const seen = new Set([top]);
  const path = [{ flow: top, next: 0 }];
  for (let step = path.at(-1); step; step = path.at(-1)) {
    const part = step.flow.parts[step.next++];
    if (!part) {
      path.pop();
      fieldOfParts(step.flow, request, 0);
    } else if (part.keepsFields && !isIndirect(part.role) && !seen.has(part) && !part.fields?.has(memoKey)) {
      seen.add(part);
      path.push({ flow: part, next: 0 });
    }
  }
}

function fieldOfParts(flow: Flow, request: FieldRequest, depth: number): Flow {
  const memoKey = memoKeyOf(request);
  if (depth === DEEPEST_RECURSION && !flow.fields?.has(memoKey)) takeFromBelow(flow, request);
  const known = flow.fields?.get(memoKey);
  if (known) return known.flow;

  const select = (part: Flow): Flow => (isIndirect(part.role) ? part : fieldOf(part, request, depth + 1));
  const [only] = flow.parts;
  // A plain copy must hash like what it copies, or a CTE in between would look like a change.
  const plain = flow.parts.length === 1 && only?.hash === flow.hash ? select(only) : undefined;
  const field = new Flow(flow.role, [], plain?.hash ?? mix(flow.hash, hashText(request.label.key)));
  field.keepsFields = true;
  field.veil = flow.veil;
  if (flow.site) field.at(flow.site, flow.siteRank);
  flow.fields ??= new Map();
  flow.fields.set(memoKey, { flow: field, select });
  for (const part of plain ? [plain] : flow.parts.map(select)) {
    field.parts.push(part);
    if (!isIndirect(part.role)) field.shape ??= part.shape;
  }
  return field;
}

/** The column of that name among the unknown ones. */
export function columnOf(open: Column, label: Label): Column {
  return new Column(label, fieldOf(open.flow, { label }), open.via?.child(label.name));
}

/** The stored column that a value is a copy or an element of. */
export function storedColumnOf(flow: Flow): Source | undefined {
  let current: Flow | undefined = flow;
  while (current?.keepsFields) current = current.parts.find((part) => !isIndirect(part.role));
  return current?.source;
}

/** A value's fields as columns, or nothing when it is not known to have any. */
export function knownFieldsOf(flow: Flow, fold: (name: string) => string): Column[] | undefined {
  if (flow.shape && !flow.shape.json) {
    return flow.shape.columns.map((column) =>
      column.withFlow(column.open ? flow : fieldOf(flow, { label: column })),
    );
  }
  return structFields(storedColumnOf(flow)?.type)?.map(({ name, type }) => {
    const label = labelOf(fold(name));
    const field = fieldOf(flow, { label });
    return new Column(label, field, storedColumnOf(field), type);
  });
}

/** Columns of unknown names, all computed from the same thing. */
export function unknownColumns(from: Flow = constant("unknown columns")): Column {
  return new Column(OPEN, from);
}
