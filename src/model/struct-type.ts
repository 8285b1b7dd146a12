export interface StructField {
  readonly name: string;
  readonly type: string;
}

const STRUCT_START = /^\s*(?:array\s*[<(]\s*)*(?:struct|row|tuple|nested|object)\s*[<(]/i;
const FIELD = /^\s*(?:"([^"]+)"|`([^`]+)`|([^\s:<(]+))[\s:]+(\S.*)$/s;

/** The fields of a struct type, or of an array of structs, in any dialect's spelling. */
export function structFields(type: string | undefined): StructField[] | undefined {
  const start = type === undefined ? undefined : STRUCT_START.exec(type)?.[0].length;
  if (type === undefined || start === undefined) return undefined;

  const fields: StructField[] = [];
  let depth = 0;
  let fieldStart = start;
  for (let index = start; index < type.length && depth >= 0; index++) {
    const character = type[index];
    if (character === "<" || character === "(") depth++;
    else if (character === ">" || character === ")") depth--;
    if (depth < 0 || (depth === 0 && character === ",")) {
      const match = FIELD.exec(type.slice(fieldStart, index));
      const name = match?.[1] ?? match?.[2] ?? match?.[3];
      if (name === undefined || match?.[4] === undefined) return undefined;
      fields.push({ name, type: match[4].trim() });
      fieldStart = index + 1;
    }
  }
  return depth < 0 ? fields : undefined;
}
