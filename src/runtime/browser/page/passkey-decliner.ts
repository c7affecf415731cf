/**
 * Declines passkeys as a person would, so that the site offers another way in. The browser's own prompt is in no picture,
 * and would block the page for good. This runs in the page's own world, before its scripts.
 */
export function declinePasskeys(): void {
  const methods = globalThis.CredentialsContainer?.prototype;
  for (const name of methods ? (['get', 'create'] as const) : []) {
    methods[name] = new Proxy(methods[name], {
      apply(original, self, [options]) {
        // A conditional request only adds to a field's suggestions, and waits unseen in any browser.
        const wouldPrompt = (options?.publicKey || options?.identity) && options.mediation !== 'conditional';
        if (!wouldPrompt) return Reflect.apply(original, self, [options]);
        return Promise.reject(
          new DOMException('The operation either timed out or was not allowed.', 'NotAllowedError'),
        );
      },
    });
  }
}
