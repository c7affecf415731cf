import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export function go(path: string): void {
  history.pushState(null, '', path);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

export function usePath(): string {
  const [path, setPath] = useState(location.pathname);
  useEffect(() => {
    const update = (): void => setPath(location.pathname);
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return path;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Agent Computer`;
  }, [title]);
}

export function Link({ href, ...rest }: { href: string; class?: string; children: ComponentChildren }): VNode {
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(href);
  }
  return <a href={href} onClick={follow} aria-current={location.pathname === href ? 'page' : undefined} {...rest} />;
}
