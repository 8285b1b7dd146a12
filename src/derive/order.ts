import { append } from "../model/knowledge/collections.js";

/** One script, or several that need each other. */
export interface Step<Task> {
  readonly tasks: readonly Task[];
  readonly isCycle: boolean;
}

/** Puts each task after those that define a stem it uses. Tasks in a cycle keep the order that they came in. */
export function stepsInOrder<Task extends { readonly uses: readonly string[] }>(
  tasks: readonly Task[],
  definedBy: (task: Task) => Iterable<string>,
): Step<Task>[] {
  const ranks = new Map(tasks.map((task, rank) => [task, rank]));
  const definers = new Map<string, Task[]>();
  for (const task of tasks) for (const stem of definedBy(task)) append(definers, stem, task);
  // Stems are nodes too, so that many definers and many users of one stem need no edge for each pair.
  return componentsInOrder<Task | string>(tasks, (node) =>
    typeof node === "string" ? (definers.get(node) ?? []) : node.uses,
  )
    .map((component) => ({
      tasks: component
        .filter((node) => typeof node !== "string")
        .sort((left, right) => (ranks.get(left) ?? 0) - (ranks.get(right) ?? 0)),
      isCycle: component.length > 1,
    }))
    .filter((step) => step.tasks.length > 0);
}

/**
 * Strongly connected components, each after all that it needs. This is Tarjan's algorithm with a stack of its
 * own, because a chain of models can be longer than the call stack.
 */
function componentsInOrder<Node>(nodes: Iterable<Node>, needs: (node: Node) => Iterable<Node>): Node[][] {
  interface Visit {
    readonly node: Node;
    readonly index: number;
    readonly rest: Iterator<Node>;
    lowest: number;
    placed: boolean;
  }
  const visits = new Map<Node, Visit>();
  const open: Visit[] = [];
  const path: Visit[] = [];
  const components: Node[][] = [];
  const enter = (node: Node): void => {
    const index = visits.size;
    const visit = { node, index, lowest: index, placed: false, rest: needs(node)[Symbol.iterator]() };
    visits.set(node, visit);
    open.push(visit);
    path.push(visit);
  };

  for (const start of nodes) {
    if (!visits.has(start)) enter(start);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.rest.next();
      if (!next.done) {
        const needed = visits.get(next.value);
        if (!needed) enter(next.value);
        else if (!needed.placed) visit.lowest = Math.min(visit.lowest, needed.index);
        continue;
      }
      path.pop();
      const caller = path.at(-1);
      if (caller) caller.lowest = Math.min(caller.lowest, visit.lowest);
      if (visit.lowest < visit.index) continue;
      const members = open.splice(open.lastIndexOf(visit));
      for (const member of members) member.placed = true;
      components.push(members.map(({ node }) => node));
    }
  }
  return components;
}
