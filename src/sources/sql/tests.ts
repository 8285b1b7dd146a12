import { type SourceFile, withSlashes } from "../files/file.js";
import { isTestFixture } from "../unread/kinds.js";

const PGTAP_PLAN = /^[ \t]*select\s+(?:\*\s+from\s+)?(?:\w+\.)?(?:plan\s*\(\s*\d+\s*\)|no_plan\s*\(\s*\))/im;
const PGTAP_FINISH = /^[ \t]*select\s+\*\s+from\s+(?:\w+\.)?finish\s*\(/im;
const TSQLT_CALL =
  /^[ \t]*exec(?:ute)?\s+\[?tsqlt\]?\.\[?(?:faketable|assert|expect|spyprocedure|newtestclass)/im;
const CREATED = /\bcreate\s+(?:or\s+alter\s+)?(proc(?:edure)?|view|function|trigger|table)\s+(\S+)/gi;
const TSQLT_PROCEDURE = /(?:^|\.)["[]?(?:test|setup)/i;
const TSQLT_SCRATCH_TABLE = /^\[?#|expected|actual/i;

/**
 * Whether a script is a pgTAP or tSQLt test that lies among production code. Only its text can tell, since real
 * tables and migrations have "test" in their names too. A file that the user named, or whose folder of tests they
 * named, does not count.
 */
export function isStrayTest(file: SourceFile): boolean {
  if (file.named || isTestFixture(withSlashes(file.path))) return false;
  if (PGTAP_PLAN.test(file.head())) return PGTAP_FINISH.test(file.text());
  if (!TSQLT_CALL.test(file.head())) return false;
  // A script that also installs real objects is read whole.
  return [...file.text().matchAll(CREATED)].every(([, kind = "", name = ""]) =>
    /^proc/i.test(kind) ? TSQLT_PROCEDURE.test(name) : /^table/i.test(kind) && TSQLT_SCRATCH_TABLE.test(name),
  );
}
