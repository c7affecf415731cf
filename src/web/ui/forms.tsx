import type { ComponentChildren, ComponentProps, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { useAttempt } from '../loading.ts';
import { Button } from './buttons.tsx';
import { Notice, Problem } from './states.tsx';

interface Labelled {
  label: string;
  hint?: ComponentChildren;
}

function Field({ label, hint, children }: Labelled & { children: ComponentChildren }): VNode {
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

export function Input({ label, hint, ...input }: Labelled & ComponentProps<'input'>): VNode {
  return (
    <Field label={label} hint={hint}>
      <input autocomplete="off" {...input} />
    </Field>
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<'textarea'>): VNode {
  return (
    <Field label={label} hint={hint}>
      <textarea {...area} />
    </Field>
  );
}

interface SelectProps {
  label: string;
  name?: string;
  value?: string;
  options: [value: string, text: string][];
  onChange?(value: string): void;
}

export function Select({ label, options, onChange, ...select }: SelectProps): VNode {
  return (
    <Field label={label}>
      <select {...select} onInput={({ currentTarget }) => onChange?.(currentTarget.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

/** Returns a field's text with no spaces around it, or undefined if that leaves nothing. */
export type ReadField = (name: string) => string | undefined;

export function createFieldReader(form: HTMLFormElement): ReadField {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? '').trim() || undefined;
}

interface FormProps {
  submit: string;
  onSubmit(read: ReadField, form: HTMLFormElement): Promise<unknown>;
  /** This text is shown beside the button once the form has been accepted. */
  done?: string;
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
        {onCancel && <Button label="Cancel" onPress={onCancel} />}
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

/** Shows a few options side by side, as radio buttons. */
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

type CheckProps = Labelled & Pick<ComponentProps<'input'>, 'name' | 'value' | 'checked' | 'defaultChecked' | 'onInput'>;

export function Check({ label, hint, ...input }: CheckProps): VNode {
  return (
    <label class="check">
      <input type="checkbox" {...input} />
      <span>
        {label} <span class="hint block">{hint}</span>
      </span>
    </label>
  );
}

export const optionsOf = (named: { id: string; name: string }[]): SelectProps['options'] =>
  named.map(({ id, name }) => [id, name]);

interface FoldedFormProps extends Pick<FormProps, 'submit' | 'children'> {
  summary: string;
  /** Resolves with the notice that takes the form's place. */
  onSubmit(read: ReadField): Promise<ComponentChildren>;
}

/** Keeps a form that is sent only once folded away under `summary`. */
export function FoldedForm({ summary, onSubmit, ...form }: FoldedFormProps): VNode {
  const [notice, setNotice] = useState<ComponentChildren>();
  if (notice) return <Notice tone="good">{notice}</Notice>;
  return (
    <details>
      <summary>{summary}</summary>
      <Form {...form} onSubmit={(read) => onSubmit(read).then(setNotice)} />
    </details>
  );
}
