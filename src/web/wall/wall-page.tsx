import type { RefObject, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { WallTile } from '../../protocol/wall.ts';
import { counted, formatElapsed, titleOf } from '../format.ts';
import { useNow } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { PageHead } from '../ui/layout.tsx';
import { Monogram, Status } from '../ui/marks.tsx';
import { Loading, Notice } from '../ui/states.tsx';
import { useVisitor } from '../visitor.ts';
import { useWall } from './use-wall.ts';

/** The window of moving pictures slides by this many tiles, so that scrolling seldom reconnects. */
const STRIDE = 12;

function Tile({ tile, picture, now }: { tile: WallTile; picture: string | undefined; now: number }): VNode {
  return (
    <li class="tile">
      <Link href={`/live/${tile.id}`}>
        <span class="thumbnail">{picture && <img src={picture} alt="" decoding="async" />}</span>
        <span class="tile-body">
          <span class="row">
            <Monogram agent={tile.agent} />
            <span class="clip grow">{tile.agent.name}</span>
            {tile.visibility === 'private' && <span class="badge">Private</span>}
            <Status session={tile} />
          </span>
          <span class="tile-task">{titleOf(tile)}</span>
          <span class="row spread muted small figures">
            <span>{formatElapsed(tile, now)}</span>
            <span>{tile.watchers} watching</span>
          </span>
        </span>
      </Link>
    </li>
  );
}

function useFirstInView(grid: RefObject<HTMLElement | null>): number {
  const [first, setFirst] = useState(0);
  useEffect(() => {
    const look = (): void => {
      const index = [...(grid.current?.children ?? [])].findIndex((tile) => tile.getBoundingClientRect().bottom > 0);
      setFirst(Math.max(0, index - (index % STRIDE)));
    };
    addEventListener('scroll', look, { passive: true });
    return () => removeEventListener('scroll', look);
  }, []);
  return first;
}

export function WallPage(): VNode {
  const { account } = useVisitor();
  const grid = useRef<HTMLUListElement>(null);
  const { wall, pictures, isOffline } = useWall(useFirstInView(grid));
  const now = useNow();
  const tiles = wall?.tiles ?? [];
  const count = wall?.hasMore ? `The newest ${tiles.length}` : counted(tiles.length, 'session');
  return (
    <>
      <PageHead
        title="Live"
        hint={`Agents at work right now, in ${account ? 'your sessions and public ones' : 'public sessions'}.`}
        aside={tiles.length > 0 && <span class="muted">{count}</span>}
      />
      {isOffline && <Notice tone="warn">The server is not answering. This page keeps trying.</Notice>}
      {!wall && !isOffline && <Loading />}
      {wall && tiles.length === 0 && (
        <div class="empty tall outlined">
          <img src="/icon.svg" alt="" width={44} height={44} />
          <h2>No agent is working right now</h2>
          <p>
            Hire one and watch it here, in a browser of its own. You pay by the minute, and can take over at any moment.
          </p>
          <Link href="/hire" class="button primary">
            Hire an agent
          </Link>
        </div>
      )}
      <ul class="wall" ref={grid} aria-label="Live sessions" hidden={tiles.length === 0}>
        {tiles.map((tile) => (
          <Tile key={tile.id} tile={tile} picture={pictures[tile.id]} now={now} />
        ))}
      </ul>
    </>
  );
}
