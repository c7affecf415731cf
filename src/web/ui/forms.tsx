import type { ComponentChildren, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { type Attempt, useAttempt } from '../loading.ts';
import { Problem } from './states.tsx';

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="hint">{hint}</p>}
    </div>
  );
}

/** A field's text with no spaces around it, or undefined if that leaves nothing. */
export type ReadField = (name: string) => string | undefined;

export function createFieldReader(form: HTMLFormElement): ReadField {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? '').trim() || undefined;
}

interface FormProps {
  submit: string;
  onSubmit(read: ReadField, form: HTMLFormElement): Promise<unknown>;
  /** Shown beside the button once it has worked. */
  done?: string;
  /** Adds a Cancel button. */
  onCancel?(): void;
  children: ComponentChildren;
}

/** Keeps what was typed when the server refuses it, and says why. */
export function Form({ submit, onSubmit, done, onCancel, children }: FormProps): VNode {
  const attempt = useAttempt();
  const [isDone, setDone] = useState(false);
  function send(event: SubmitEvent): void {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    setDone(false);
    attempt.run(() => onSubmit(createFieldReader(form), form).then(() => setDone(true)));
  }
  return (
    <form class="stack" onSubmit={send} onInput={() => setDone(false)}>
      {children}
      <Problem error={attempt.error} />
      <div class="row wrap">
        <button type="submit" class="primary" aria-busy={attempt.isBusy}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <span class="good-text" role="status">
          {isDone && done}
        </span>
      </div>
    </form>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  options: Partial<Record<NoInfer<Value>, string>>;
  onChange(value: NoInfer<Value>): void;
}

/** A few options side by side. */
export function Choice<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {(Object.entries(options) as [Value, string][]).map(([each, text]) => (
        <label key={each}>
          <input type="radio" name={name} checked={each === value} onChange={() => onChange(each)} />
          {text}
        </label>
      ))}
    </div>
  );
}

interface DangerProps {
  label: string;
  /** Tells it from its neighbours in a list. */
  of: string;
  attempt: Attempt;
  onConfirm(): Promise<unknown>;
}

/** For what cannot be undone: it takes a second press. */
export function DangerButton({ label, of, attempt, onConfirm }: DangerProps): VNode {
  const [isArmed, setArmed] = useState(false);
  const text = isArmed ? `Really ${label.toLowerCase()}` : label;
  return (
    <button
      type="button"
      class={isArmed ? 'danger' : undefined}
      aria-label={`${text} ${of}`}
      onBlur={() => setArmed(false)}
      onClick={() => (isArmed ? attempt.run(onConfirm) : setArmed(true))}
    >
      {text}
    </button>
  );
}

export function Check({
  name,
  label,
  hint,
  isOn,
}: {
  name: string;
  label: string;
  hint: string;
  isOn?: boolean;
}): VNode {
  return (
    <label class="check">
      <input type="checkbox" name={name} defaultChecked={isOn} />
      <span>
        {label} <span class="hint block">{hint}</span>
      </span>
    </label>
  );
}

/** The options of a `<select>`, from pairs of a value and its text. */
export function Options({ pairs }: { pairs: [value: string, text: string][] }): VNode {
  return (
    <>
      {pairs.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </>
  );
}
