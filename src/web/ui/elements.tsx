import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { AgentSessionEvents } from '../../embed/element/agent-session.ts';
import { useLoaded } from '../loading.ts';
import { navigate, useLocation } from '../navigation.tsx';
import { Choice } from './forms.tsx';
import { Await } from './states.tsx';

const SCENE_URL = '/scene/elements.js';

interface Props {
  tag: 'agent-session' | 'agent-3d' | 'agent-stage';
  attributes: Record<string, string | undefined>;
  children?: ComponentChildren;
}

async function define(tag: Props['tag']): Promise<true> {
  if (tag === 'agent-session') (await import('../../embed/index.ts')).defineAgentSession();
  else await import(/* @vite-ignore */ SCENE_URL);
  return true;
}

/** Shows one of our custom elements, whose script is fetched only by a page that needs it. */
export function Embedded({ tag, attributes, children }: Props): VNode {
  const defined = useLoaded(() => define(tag));
  return <Await loaded={defined}>{() => h(tag, attributes, children)}</Await>;
}

/** Listens to an event of the viewer on this page, for as long as the component is shown. */
export function useViewerEvent<Name extends keyof AgentSessionEvents>(
  name: Name,
  listener: (detail: AgentSessionEvents[Name]) => void,
): void {
  useEffect(() => {
    const onEvent = (event: Event): void => listener((event as CustomEvent).detail);
    document.addEventListener(name, onEvent);
    return () => document.removeEventListener(name, onEvent);
  }, []);
}

export const useIs3d = (): boolean => useLocation().searchParams.get('view') === '3d';

/** Switches between the flat viewer and the 3D scene. The choice is kept in the address, as `?view=3d`. */
export function ViewChoice(): VNode {
  const is3d = useIs3d();
  function show(view: 'screen' | '3d'): void {
    const url = new URL(location.href);
    if (view === '3d') url.searchParams.set('view', view);
    else url.searchParams.delete('view');
    navigate(url.href, 'replace');
  }
  return (
    <Choice label="View" value={is3d ? '3d' : 'screen'} options={{ screen: 'Screen', '3d': '3D' }} onChange={show} />
  );
}
