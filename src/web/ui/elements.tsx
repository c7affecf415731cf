import { type ComponentChildren, h, type VNode } from 'preact';
import { useLoaded } from '../loading.ts';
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

/** One of our custom elements. Its script is fetched only by a page that shows it. */
export function Embedded({ tag, attributes, children }: Props): VNode {
  const defined = useLoaded(() => define(tag));
  return <Await loaded={defined}>{() => h(tag, attributes, children)}</Await>;
}
