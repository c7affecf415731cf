// The entry of /embed.js, which must run both as a classic script and as a module.
import { defineAgentSession } from './element/agent-session.ts';

const SCENE_TAGS = ['agent-3d', 'agent-stage'];

/** A module has no `currentScript`, and a classic script may not mention `import.meta`. A stack trace names the file. */
function ownOrigin(): string {
  const source = (document.currentScript as HTMLScriptElement | null)?.src;
  return new URL(source || (/https?:\/\/[^/\s]+/.exec(new Error().stack ?? '')?.[0] ?? location.href)).origin;
}

/** The scene is many times this script's size, so it is fetched only for a page that shows one. */
function loadSceneWhenUsed(server: string): void {
  const users = SCENE_TAGS.map((tag) => document.getElementsByTagName(tag));
  const observer = new MutationObserver(look);
  function look(): void {
    if (users.every((found) => found.length === 0)) return;
    observer.disconnect();
    void import(/* @vite-ignore */ `${server}/scene/elements.js`);
  }
  observer.observe(document, { childList: true, subtree: true });
  look();
}

const server = ownOrigin();
defineAgentSession({ server });
loadSceneWhenUsed(server);
