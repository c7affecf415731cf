/** A module has no `currentScript`, and a classic script may not mention `import.meta`. A stack trace names the file. */
function findOwnOrigin(): string {
  const source = (document.currentScript as HTMLScriptElement | null)?.src;
  return new URL(source || (/https?:\/\/[^/\s]+/.exec(new Error().stack ?? '')?.[0] ?? location.href)).origin;
}

/** The server from which /embed.js came, and from which it fetches its other parts. */
export const server = findOwnOrigin();
