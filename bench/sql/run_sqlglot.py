"""Usage: run_sqlglot.py lineage|qualify WORKLOAD.json SECONDS. Prints the time of each pass."""

import inspect
import json
import logging
import signal
import sys
import time

import sqlglot
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope
from sqlglot.schema import MappingSchema

# Giving up on a slow query can only flatter sqlglot's time.
SECONDS_PER_QUERY = 3
TRACES_ALL_AT_ONCE = "None" in str(inspect.signature(lineage).parameters["column"].annotation)


def nested(tables):
    mapping = {}
    for name, columns in tables.items():
        *path, table = name.split(".")
        level = mapping
        for part in path:
            level = level.setdefault(part, {})
        level[table] = columns
    return mapping


def analyse(mode, sql, dialect, schema):
    if mode == "lineage" and TRACES_ALL_AT_ONCE:
        lineage(None, sql, schema=schema, dialect=dialect, trim_selects=False, copy=False)
        return
    # Older versions trace one column a call, so the work that the calls share is done once.
    tree = sqlglot.parse_one(sql, dialect=dialect)
    tree = qualify(tree, dialect=dialect, schema=schema, validate_qualify_columns=False, identify=False)
    scope = build_scope(tree)
    if mode == "lineage":
        for item in tree.selects:
            name = sqlglot.exp.to_identifier(item.alias_or_name, quoted=True)
            lineage(name, tree, scope=scope, dialect=dialect, trim_selects=False, copy=False)


def give_up(*_):
    raise TimeoutError


def main(mode, workload, seconds):
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGALRM, give_up)
    with open(workload, encoding="utf-8") as file:
        queries = json.load(file)
    tasks = [(q["sql"], q["dialect"], MappingSchema(nested(q["schema"]), dialect=q["dialect"])) for q in queries]

    passes = []
    end = time.perf_counter() + float(seconds)
    while not passes or time.perf_counter() < end:
        answered = 0
        start = time.perf_counter()
        for task in tasks:
            signal.alarm(SECONDS_PER_QUERY)
            try:
                analyse(mode, *task)
                answered += 1
            except (sqlglot.errors.SqlglotError, TimeoutError, RecursionError):
                pass
        signal.alarm(0)
        passes.append((time.perf_counter() - start) * 1000)
    print(json.dumps({"passes": passes, "answered": answered}))


main(*sys.argv[1:])
