import { type ReactNode, useState } from "react";
import { useTitle } from "../shell/router.js";
import { breakable } from "./text.js";

interface Titled {
  readonly title: string;
  readonly note?: ReactNode;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

export function Page({ title, note, actions, children }: Titled): ReactNode {
  useTitle(title);
  return (
    <div className="page stack">
      <div className="row wrap">
        <div className="grow">
          <h1>{breakable(title)}</h1>
          {note && <p className="muted">{note}</p>}
        </div>
        {actions}
      </div>
      {children}
    </div>
  );
}

export function Card({ title, note, actions, children }: Titled): ReactNode {
  return (
    <section className="card">
      <div className="row wrap card-head">
        <h2>{title}</h2>
        <span className="muted small grow">{note}</span>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Pairs of a term and its value. One whose value is empty is left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ReactNode>> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value && !(Array.isArray(value) && value.length === 0))
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** The first few of a list, and a button for the rest. */
export function useSome<Item>(items: readonly Item[], most: number): [readonly Item[], ReactNode] {
  const [all, setAll] = useState(false);
  if (all || items.length <= most + 1) return [items, null];
  return [
    items.slice(0, most),
    <button key="more" type="button" className="more" onClick={() => setAll(true)}>
      Show all {items.length.toLocaleString("en-US")}
    </button>,
  ];
}

interface ListProps<Item> {
  readonly items: readonly Item[];
  readonly most?: number;
  readonly children: (item: Item) => ReactNode;
}

export function List<Item>({ items, most = 10, children }: ListProps<Item>): ReactNode {
  const [shown, more] = useSome(items, most);
  return (
    <>
      <ul className="list">
        {shown.map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {more}
    </>
  );
}

interface TableProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly most?: number;
  /** By heading. One that is `false` is left out. */
  readonly columns: Readonly<Record<string, false | ((item: Item) => ReactNode)>>;
  readonly isChosen?: (item: Item) => boolean;
}

export function Table<Item>({ label, items, most = 25, columns, isChosen }: TableProps<Item>): ReactNode {
  const [shown, more] = useSome(items, most);
  const cells = Object.entries(columns).flatMap(([heading, cell]) => (cell ? [{ heading, cell }] : []));
  return (
    <>
      <table aria-label={label}>
        <thead>
          <tr>
            {cells.map(({ heading }) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((item, index) => (
            <tr key={index} aria-current={isChosen?.(item) || undefined}>
              {cells.map(({ heading, cell }) => (
                <td key={heading}>{cell(item)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
