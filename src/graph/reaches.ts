import type { DatasetId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import {
  LAST_PARENT,
  LAST_PLACE,
  REACH_COST,
  REACH_DATASET,
  REACH_SIZE,
  REACH_STEP,
  REACH_VISIT,
  SUM_HIGH,
  SUM_LOW,
} from "./layout.js";

/** A step out of a visit. Its trail is built only when it is asked for. */
export interface Arrival {
  readonly visit: number;
  readonly step: number;
}

/** For each dataset that a sweep enters, all that its steps bring there. They are numbered from 0, and `cross` writes them. */
export class Reaches {
  readonly rows = new IntList();
  /** Each link is a value, and then where the link before it is, or -1. */
  readonly chains = new IntList();
  /** By dataset, its row. One left from another walk points at some other dataset, or at none. */
  readonly slots = new IntList();

  get length(): number {
    return this.rows.length / REACH_SIZE;
  }

  clear(): void {
    this.rows.length = 0;
    this.chains.length = 0;
  }

  datasetAt(reach: number): DatasetId {
    return this.rows.at(reach * REACH_SIZE + REACH_DATASET);
  }

  datasets(): DatasetId[] {
    return Array.from({ length: this.length }, (_, reach) => this.datasetAt(reach));
  }

  /** Of its best arrival. */
  costAt(reach: number): number {
    return this.rows.at(reach * REACH_SIZE + REACH_COST);
  }

  arrivalAt(reach: number): Arrival {
    const row = reach * REACH_SIZE;
    return { visit: this.rows.at(row + REACH_VISIT), step: this.rows.at(row + REACH_STEP) };
  }

  highHashAt(reach: number): number {
    return this.rows.at(reach * REACH_SIZE + SUM_HIGH);
  }

  lowHashAt(reach: number): number {
    return this.rows.at(reach * REACH_SIZE + SUM_LOW);
  }

  /** The datasets that it is entered from. They may repeat. */
  addParents(reach: number, into: IntList): void {
    const chains = this.chains;
    for (let link = this.rows.at(reach * REACH_SIZE + LAST_PARENT); link >= 0; link = chains.at(link + 1))
      into.push(chains.at(link));
  }

  placesAt(reach: number): number[] {
    const chains = this.chains;
    const places: number[] = [];
    for (let link = this.rows.at(reach * REACH_SIZE + LAST_PLACE); link >= 0; link = chains.at(link + 1))
      places.push(chains.at(link));
    return places;
  }
}
