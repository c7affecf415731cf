import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { useLoaded } from '../loading.ts';
import { Link, useTitle } from '../navigation.tsx';
import { Await, NotFound } from '../ui/states.tsx';

interface Contents {
  name: string;
  title: string;
}

async function fetchManualFile(name: string): Promise<Response> {
  const response = await fetch(`/manual/${name}`);
  if (response.ok) return response;
  throw new Error(`The docs could not be loaded (${response.status}).`);
}

function Article({ name, title }: Contents): VNode {
  useTitle(title);
  const page = useLoaded(async () => (await fetchManualFile(`${name}.html`)).text());
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), [page.value]);
  return (
    <Await loaded={page}>
      {/* Safe as HTML: the build made it from our own docs. */}
      {(html) => <article class="manual" dangerouslySetInnerHTML={{ __html: html }} />}
    </Await>
  );
}

export function DocsPage({ id }: { id: string }): VNode {
  const contents = useLoaded<Contents[]>(async () => (await fetchManualFile('contents.json')).json());
  return (
    <Await loaded={contents}>
      {(pages) => {
        const current = id ? pages.find(({ name }) => name === id) : pages[0];
        if (!current) return <NotFound title="There is no such page" />;
        return (
          <div class="with-side">
            <nav class="side" aria-label="Docs">
              {pages.map(({ name, title }) => (
                <Link key={name} href={`/docs/${name}`} isCurrent={name === current.name}>
                  {title}
                </Link>
              ))}
            </nav>
            <div>
              <Article {...current} />
            </div>
          </div>
        );
      }}
    </Await>
  );
}
