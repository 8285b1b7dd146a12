import type { NodeId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { NODE_SIZE } from "./layout.js";

/** An integer for each node, which is 0 until it is set. For millions of nodes, a Map would take ten times the room. */
export class NodeValues {
  readonly #values = new IntList(1024);

  get(node: NodeId): number {
    return this.#values.at(node / NODE_SIZE);
  }

  set(node: NodeId, value: number): void {
    const [values, index] = [this.#values, node / NODE_SIZE];
    if (index >= values.length) values.extend(index + 1 - values.length);
    values.data[index] = value;
  }
}
