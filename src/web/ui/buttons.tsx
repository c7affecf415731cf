import type { ComponentProps, VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { useAttempt } from '../loading.ts';
import { CardContext } from './layout.tsx';
import { Problem } from './states.tsx';

type ButtonProps = Pick<ComponentProps<'button'>, 'class' | 'aria-busy' | 'aria-label' | 'onBlur'> & {
  label: string;
  onPress(): unknown;
};

/** The button is busy while its work runs. The card around it shows a failure; with no card, it does so itself. */
export function Button({ label, onPress, ...rest }: ButtonProps): VNode {
  const report = useContext(CardContext);
  const attempt = useAttempt(report);
  return (
    <>
      <button type="button" aria-busy={attempt.isBusy} onClick={() => attempt.run(onPress)} {...rest}>
        {label}
      </button>
      {!report && <Problem error={attempt.error} />}
    </>
  );
}

/** The button takes a second press, because its work cannot be undone. `of` names its object for a screen reader. */
export function DangerButton({ label, of, onPress }: ButtonProps & { of: string }): VNode {
  const [isArmed, setArmed] = useState(false);
  const text = isArmed ? `Really ${label.toLowerCase()}` : label;
  return (
    <Button
      label={text}
      class={isArmed ? 'danger' : undefined}
      aria-label={`${text} ${of}`}
      onBlur={() => setArmed(false)}
      onPress={isArmed ? onPress : () => setArmed(true)}
    />
  );
}
