import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOLE, Interpreter } from "../../src/sources/jinja/interpreter.js";
import { parseTemplate } from "../../src/sources/jinja/parse.js";
import { Scope } from "../../src/sources/jinja/scope.js";

function render(template) {
  const interpreter = new Interpreter();
  const text = interpreter.render(parseTemplate(template), new Scope(() => undefined));
  return { text, failures: interpreter.failures.map(({ reason }) => reason) };
}

// Each line holds a template, and what Python's Jinja 3.1 renders from it.
const RENDERED = readFileSync(join(import.meta.dirname, "rendered.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(RENDERED)("%s", (template, text) => expect(render(template)).toEqual({ text, failures: [] }));

test.each([
  "{{ ''.constructor }}",
  "{{ [].constructor }}{{ [].__proto__ }}{{ {}.constructor }}{{ {}['__proto__'] }}",
  "{{ range.constructor }}{{ range.call }}{{ namespace().constructor }}{{ ''.lower.constructor }}",
  "{% for x in [1] %}{{ loop.constructor }}{{ loop.__proto__ }}{% endfor %}",
  "{{ '' | attr('constructor') }}{{ [''] | map(attribute='constructor') | join }}",
  "{{ process }}{{ globalThis }}{{ require }}",
])("%s finds nothing of the host", (template) =>
  expect(render(template)).toEqual({ text: "", failures: [] }),
);

test.each(["{% include 'a.txt' %}", "{% import 'a.sql' as a %}", "{% extends 'a.sql' %}"])(
  "%s is refused",
  (template) => expect(() => render(template)).toThrow("does not parse"),
);

const LONG = "{% set s = 'a' * 4000000 %}{% set many = range(90000) %}";

test.each([
  ["{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "too long"],
  ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "too deeply"],
  ["{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(50) }}", "too long"],
  ["{{ 'a' * 10 ** 10 }}", "too large"],
  ["{{ range(10 ** 10) }}", "too large"],
  ["{% set a = [] %}{% do a.append(a) %}{{ a }}", "too "],
  [`${LONG}{{ ([s] * 90000) | map('upper') | list | length }}`, "too long"],
  [`${LONG}{{ ([s] * 90000) | sort | length }}`, "too long"],
  [`${LONG}{{ [0] in [many] * 90000 }}`, "too long"],
  [`${LONG}{{ many | select('in', many) | list | length }}`, "too long"],
])("%s is stopped", (template, reason) =>
  expect(render(template)).toEqual({ text: HOLE, failures: [expect.stringContaining(reason)] }),
);
