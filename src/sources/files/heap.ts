// Importing this turns on the guards of model/memory.ts, which as a pure layer cannot ask Node itself.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { guardHeap } from "../../model/memory.js";

/** V8's limit includes its room for new objects, in which nothing stays. */
const NEW_SPACE = 48 * 2 ** 20;

guardHeap({
  limit: Math.max(getHeapStatistics().heap_size_limit - NEW_SPACE, NEW_SPACE),
  used: () => getHeapStatistics().used_heap_size,
  collect() {
    // Node has no other way to tell garbage from what is held.
    setFlagsFromString("--expose-gc");
    (runInNewContext("gc") as () => void)();
  },
});
