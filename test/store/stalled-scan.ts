// A scan that replaces every document, and hangs when it has written all and is about to commit.
import { scanDiscovered } from "../../src/app/scan.js";
import { openStore } from "../../src/store/open.js";

const store = await openStore(process.argv[2]);
const stall = () => new Promise(() => setInterval(() => console.log("written"), 10));
const stalling = { ...store, write: (change) => store.write((writer) => change(writer).then(stall)) };
const sql = { text: "create table c as select y from d", dialect: "postgres", namespace: "postgres" };
const job = { type: "job", job: { namespace: "sql", name: "c" }, origin: "code", sql };
const documents = [{ path: "c.sql", format: "test", fingerprint: "1", read: async () => [job] }];
await scanDiscovered(stalling, { documents, eventFiles: [], scopes: [""], notices: [] });
