import type { ComponentChildren, VNode } from 'preact';
import type { Session } from '../sdk/index.ts';

export function Notice({
  tone = 'info',
  children,
}: {
  tone?: 'info' | 'warn' | 'bad';
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'info' ? undefined : 'alert'}>
      {children}
    </div>
  );
}

const STATUS_WORDS: Record<Session['status'], string> = {
  provisioning: 'Starting',
  live: 'Live',
  completed: 'Ended',
  failed: 'Failed',
  killed: 'Cut off',
};

export function Status({ status }: { status: Session['status'] }): VNode {
  return <span class={`badge ${status}`}>{STATUS_WORDS[status]}</span>;
}

const DRIVERS: Record<Session['drivenBy'], string> = {
  model: 'AI model',
  playbook: 'Playbook, not AI',
  caller: 'Driven by the hirer',
};

export const driverOf = (session: Session): string => DRIVERS[session.drivenBy];
export const titleOf = (session: Session): string =>
  session.task ?? (session.drivenBy === 'playbook' ? 'A playbook' : 'A browser session');
