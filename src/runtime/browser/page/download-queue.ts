interface DownloadRequest {
  name: string;
  event: Event;
  isQueued: boolean;
}

/**
 * Chromium starts ten of a frame's download links in a second, and drops the rest without any event. This queues the
 * rest and follows them at that pace. It also keeps the names that were asked for, which `ExpectedDownloads` collects.
 */
export function queueDownloads(): void {
  const BURST = 10;
  const BURST_MS = 1100;
  const MAX_REQUESTS = 2000;
  const queue: { name: string; url: string; copy: Promise<string | undefined> | undefined }[] = [];
  let requests: DownloadRequest[] = [];
  let startTimes: number[] = [];
  let isReplaying = false;

  const waitMs = (): number => (startTimes.length < BURST ? 0 : (startTimes[0] ?? 0) + BURST_MS - performance.now());

  /** Pages revoke a blob's URL straight after the click, so the queue needs a URL of its own. */
  async function copyOf(url: string): Promise<string | undefined> {
    try {
      return URL.createObjectURL(await (await fetch(url)).blob());
    } catch {
      return undefined;
    }
  }

  async function drain(): Promise<void> {
    for (let next = queue[0]; next; next = queue[0]) {
      const copy = await next.copy;
      while (waitMs() > 0) await new Promise((resolve) => setTimeout(resolve, waitMs()));
      isReplaying = true;
      Object.assign(document.createElement('a'), { href: copy ?? next.url, download: next.name }).click();
      isReplaying = false;
      if (copy) URL.revokeObjectURL(copy);
      queue.shift();
    }
  }

  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    const { downloadRequest: name, destination } = event as Event & {
      downloadRequest: string | null;
      destination: { url: string };
    };
    if (typeof name !== 'string') return;
    const { url } = destination;
    const mustWait = !isReplaying && (queue.length > 0 || waitMs() > 0);
    if (!isReplaying && requests.length < MAX_REQUESTS) {
      const lastPart = url.startsWith('http') ? new URL(url).pathname.split('/').at(-1) : '';
      requests.push({ name: (name || lastPart || 'download').slice(0, 200), event, isQueued: mustWait });
    }
    if (!mustWait) {
      startTimes = [...startTimes.slice(1 - BURST), performance.now()];
      return;
    }
    event.preventDefault();
    if (queue.length >= MAX_REQUESTS) return;
    if (queue.push({ name, url, copy: url.startsWith('blob:') ? copyOf(url) : undefined }) === 1) drain();
  });

  Object.assign(globalThis, {
    takeDownloadRequests(): string[] {
      const wanted = requests.filter(({ event, isQueued }) => isQueued || !event.defaultPrevented);
      requests = [];
      return wanted.map(({ name }) => name);
    },
  });
}
