import type { ComponentType } from 'preact';

type Page = ComponentType<{ id: string }>;

/** Each page's script is fetched when it is first shown. `src/server/pages/site.ts` lists the same paths. */
const PAGES: [RegExp, () => Promise<Page>][] = [
  [/^\/live$/, async () => (await import('./wall/wall-page.tsx')).WallPage],
  [/^\/live\/([\w-]+)$/, async () => (await import('./theater/theater-page.tsx')).TheaterPage],
  [/^\/hire$/, async () => (await import('./hire/hire-page.tsx')).HirePage],
  [/^\/rooms$/, async () => (await import('./rooms/rooms-page.tsx')).RoomsPage],
  [/^\/rooms\/([\w-]+)$/, async () => (await import('./rooms/room-page.tsx')).RoomPage],
  [/^\/batches\/([\w-]+)$/, async () => (await import('./batches/batch-page.tsx')).BatchPage],
  [/^\/jobs$/, async () => (await import('./jobs/jobs-page.tsx')).JobsPage],
  [/^\/jobs\/([\w.-]+)$/, async () => (await import('./jobs/job-page.tsx')).JobPage],
  [/^\/agents$/, async () => (await import('./agents/agents-page.tsx')).AgentsPage],
  [/^\/agents\/([\w-]+)$/, async () => (await import('./agents/agent-page.tsx')).AgentPage],
  [/^\/dashboard(?:\/(\w+))?$/, async () => (await import('./dashboard/dashboard-page.tsx')).DashboardPage],
  [/^\/computer$/, async () => (await import('./computer/computer-page.tsx')).ComputerPage],
  [/^\/verify$/, async () => (await import('./verify/verify-page.tsx')).VerifyPage],
  [/^\/oauth\/authorize$/, async () => (await import('./sign-in/consent-page.tsx')).ConsentPage],
  [/^\/docs(?:\/([\w-]+))?$/, async () => (await import('./docs/docs-page.tsx')).DocsPage],
];

export function findPage(path: string): { load: () => Promise<Page>; id: string | undefined } | undefined {
  for (const [pattern, load] of PAGES) {
    const match = pattern.exec(path.replace(/\/$/, ''));
    if (match) return { load, id: match[1] };
  }
  return undefined;
}
