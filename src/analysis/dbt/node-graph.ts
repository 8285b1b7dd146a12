import { append, reachable } from "../../model/knowledge/collections.js";
import type { BuildNode } from "../../model/project-review.js";

/** The nodes of one dbt project, and which of them wait for which. */
export class NodeGraph {
  readonly #parents = new Map<BuildNode, BuildNode[]>();
  readonly #children = new Map<BuildNode, BuildNode[]>();

  constructor(readonly nodes: readonly BuildNode[]) {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    for (const node of nodes) {
      for (const parent of node.parents.flatMap((id) => byId.get(id) ?? [])) {
        append(this.#parents, node, parent);
        append(this.#children, parent, node);
      }
    }
  }

  parents(node: BuildNode): readonly BuildNode[] {
    return this.#parents.get(node) ?? [];
  }

  /** The given nodes and all that they wait for. */
  withAncestors(nodes: Iterable<BuildNode>): Set<BuildNode> {
    return reach(nodes, this.#parents, () => true);
  }

  /** The given nodes and all that waits for them, by way of nodes that pass the test. */
  withDescendants(nodes: Iterable<BuildNode>, passes = (_: BuildNode): boolean => true): Set<BuildNode> {
    return reach(nodes, this.#children, passes);
  }
}

function reach(
  starts: Iterable<BuildNode>,
  next: ReadonlyMap<BuildNode, readonly BuildNode[]>,
  passes: (node: BuildNode) => boolean,
): Set<BuildNode> {
  return reachable(starts, (node) => (next.get(node) ?? []).filter(passes));
}
