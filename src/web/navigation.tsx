import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export function navigate(path: string, how: 'push' | 'replace' = 'push'): void {
  history[`${how}State`](null, '', path);
  dispatchEvent(new PopStateEvent('popstate'));
  if (how === 'push') scrollTo(0, 0);
}

export function useLocation(): URL {
  const [href, setHref] = useState(location.href);
  useEffect(() => {
    const update = (): void => setHref(location.href);
    addEventListener('popstate', update);
    update();
    return () => removeEventListener('popstate', update);
  }, []);
  return new URL(href);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · Agent Computer`;
  }, [title]);
}

interface LinkProps {
  href: string;
  class?: string;
  isCurrent?: boolean;
  children: ComponentChildren;
}

export function Link({ href, isCurrent, ...rest }: LinkProps): VNode {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate(href);
  }
  return <a href={href} onClick={follow} aria-current={isCurrent ? 'page' : undefined} {...rest} />;
}
