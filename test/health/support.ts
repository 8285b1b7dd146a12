export const DAY = 86_400_000;
export const ago = (milliseconds: number) => new Date(Date.now() - milliseconds).toISOString();
export const measured = (health, name: string) => health.measures.find((each) => each.name === name).value;
export const findingsOf = (health, name: string) => health.findings.filter(({ measure }) => measure === name);
export const effects = (impact) =>
  Object.fromEntries(impact.affected.map(({ dataset, effect }) => [dataset, effect]));
export const gapsOf = (answer, code: string) =>
  answer.gaps.filter((gap) => gap.code === code).map(({ message }) => message);
