/**
 * Runs in each new document, so it may use only the browser's globals. A page turns a password field into a plain one to
 * show its content, sometimes unasked. This keeps its dots from before the next paint, so that no picture has the password.
 */
export function keepPasswordsDotted(): void {
  const passwords = new WeakSet<Element>();
  Reflect.set(globalThis, Symbol.for('passwords'), passwords);
  const observer = new MutationObserver((changes) => {
    for (const { target, oldValue } of changes) {
      if (!(target instanceof HTMLInputElement) || oldValue?.toLowerCase() !== 'password') continue;
      passwords.add(target);
      target.style.setProperty('-webkit-text-security', 'disc', 'important');
    }
  });
  observer.observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
}
