import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { connect } from './api.ts';
import { useLoaded } from './loading.ts';
import { useLocation } from './navigation.tsx';
import { findPage } from './pages.ts';
import { Footer, Header } from './shell.tsx';
import { Await, NotFound } from './ui/states.tsx';
import { VisitorContext } from './visitor.ts';

function CurrentPage({ path }: { path: string }): VNode {
  const found = findPage(path);
  const page = useLoaded(async () => (await found?.load()) ?? null);
  return (
    <Await loaded={page}>
      {(Page) => (Page ? <Page id={found?.id ?? ''} /> : <NotFound title="There is no such page" />)}
    </Await>
  );
}

export function App(): VNode {
  const { pathname: path } = useLocation();
  const known = useLoaded(() => Promise.all([connect().serverInfo(), connect().whoAmI()]));
  const [server, account = null] = known.value ?? [];
  const wallet = useLoaded(async () => account && connect().wallet(), `${account?.id} ${path}`);
  const visitor = server && { server, account, wallet, reload: known.reload };
  // A screen reader learns of a new page only from the focus.
  useEffect(() => {
    if (document.activeElement !== document.body) document.querySelector('main')?.focus({ preventScroll: true });
  }, [path]);

  return (
    <VisitorContext.Provider value={visitor}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Header path={path} visitor={visitor} />
      <main id="main" tabIndex={-1}>
        <Await loaded={known}>{() => <CurrentPage key={`${path} ${account?.id}`} path={path} />}</Await>
      </main>
      <Footer version={server?.version} />
    </VisitorContext.Provider>
  );
}
