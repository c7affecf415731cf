/**
 * Copies text that is still on its way, and says whether that worked. Safari takes a write only during the person's
 * gesture, so call this before any `await`. With no text, the clipboard keeps what it has.
 */
export async function copyWhenReady(text: Promise<string | undefined>): Promise<boolean> {
  const blob = text.then((ready) => (ready ? new Blob([ready], { type: 'text/plain' }) : Promise.reject()));
  // A browser that refuses at once never looks at the promise.
  blob.catch(() => {});
  try {
    await navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })]);
    return true;
  } catch {
    return false;
  }
}
