/** The longest script that is read, in characters. */
export const MAX_SCRIPT_LENGTH = 64 * 1024 * 1024;

/**
 * How deep a statement may nest. A parenthesis or an operator is one level; a call, a block or a join inside
 * another is two. A chain of one precedence, such as `a OR b OR c`, a list of joins or a list of UNIONs, is
 * one level however long it is.
 */
export const MAX_NESTING = 1000;

/** The levels that a subquery or a pipe step counts for, as it takes more stack to read and to analyse. */
export const QUERY_NESTING = 4;
