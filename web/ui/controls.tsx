import { Check, type LucideIcon } from "lucide-react";
import { type ChangeEvent, type ReactNode, useEffect, useState } from "react";
import { adjust, useRoute } from "../shell/router.js";

interface ChoiceProps {
  readonly label: string;
  readonly value: string | undefined;
  /** Each value with its words. */
  readonly options: readonly (readonly [string, string])[];
  readonly onChange: (value: string) => void;
}

export function Choice({ label, value = "", options, onChange }: ChoiceProps): ReactNode {
  return (
    <select aria-label={label} title={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {options.map(([key, words]) => (
        <option key={key} value={key}>
          {words}
        </option>
      ))}
    </select>
  );
}

/** A choice that lives in the address. */
export function ParameterChoice({
  name,
  ...rest
}: { name: string } & Pick<ChoiceProps, "label" | "options">): ReactNode {
  const { parameters } = useRoute();
  return <Choice {...rest} value={parameters[name]} onChange={(value) => adjust({ [name]: value })} />;
}

export function Toggle(props: { label: string; on: boolean; onChange: (on: boolean) => void }): ReactNode {
  return (
    <label className="toggle">
      <input type="checkbox" checked={props.on} onChange={(event) => props.onChange(event.target.checked)} />
      {props.label}
    </label>
  );
}

export function TimeInput({ name, label }: { name: string; label: string }): ReactNode {
  const given = new Date(useRoute().parameters[name] ?? "").toJSON()?.slice(0, 16) ?? "";
  const [typed, setTyped] = useState(given);
  useEffect(() => setTyped(given), [given]);
  const change = ({ target: { value, validity } }: ChangeEvent<HTMLInputElement>): void => {
    setTyped(value);
    // A year that is half typed is not a question yet.
    if (validity.valid) adjust({ [name]: value && `${value}Z` });
  };
  return (
    <label className="toggle">
      {label} (UTC)
      <input
        type="datetime-local"
        min="1970-01-01T00:00"
        max="9999-12-31T23:59"
        className={typed ? undefined : "muted"}
        value={typed}
        onChange={change}
      />
    </label>
  );
}

const OUTCOME_MS = 2000;

/** A button for something that leaves no trace on the page, so it says how it went. */
export function TaskButton(props: {
  icon: LucideIcon;
  label: string;
  run: () => Promise<string>;
}): ReactNode {
  const [outcome, setOutcome] = useState<{ text: string; ok: boolean }>();
  const Icon = outcome?.ok ? Check : props.icon;
  const run = async (): Promise<void> => {
    const failed = (error: Error): typeof outcome => ({ text: error.message, ok: false });
    setOutcome(await props.run().then((text) => ({ text, ok: true }), failed));
    setTimeout(() => setOutcome(undefined), OUTCOME_MS);
  };
  return (
    <button type="button" className="button" aria-live="polite" onClick={run}>
      <Icon />
      {outcome?.text ?? props.label}
    </button>
  );
}
