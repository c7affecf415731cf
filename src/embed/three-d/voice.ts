import type { AgentBus } from '../../scene/index.ts';

const MAX_SPOKEN_CHARS = 400;

/** TypeScript's DOM types leave out the Web Speech API's recogniser, so the part that we use is declared here. */
interface Recogniser {
  lang: string;
  onresult: ((event: { results: ArrayLike<ArrayLike<{ transcript: string }>> }) => void) | null;
  onend: (() => void) | null;
  start(): void;
  abort(): void;
}

export function findRecogniser(): (new () => Recogniser) | undefined {
  return Reflect.get(window, 'SpeechRecognition') ?? Reflect.get(window, 'webkitSpeechRecognition');
}

/** Resolves with one sentence, or with '' if none was heard, the microphone was refused or there is no recogniser. */
export function listenOnce(signal: AbortSignal): Promise<string> {
  const Class = findRecogniser();
  if (!Class || signal.aborted) return Promise.resolve('');
  return new Promise((resolve) => {
    const recogniser = new Class();
    const abort = () => recogniser.abort();
    recogniser.lang = document.documentElement.lang || navigator.language;
    recogniser.onresult = ({ results }) => resolve(results[0]?.[0]?.transcript ?? '');
    recogniser.onend = () => {
      signal.removeEventListener('abort', abort);
      resolve('');
    };
    signal.addEventListener('abort', abort);
    recogniser.start();
  });
}

/** Reads the bus's speech aloud while `voice()` is not null. Its text, if any, is part of a voice's name or language. */
export function speakAloud(bus: AgentBus, voice: () => string | null): () => void {
  if (typeof speechSynthesis === 'undefined') return () => {};
  let current: SpeechSynthesisUtterance | undefined;
  // The queue is the whole page's, so it is cleared only while our own line is in it.
  const hush = () => current && speechSynthesis.cancel();
  const stop = bus.on('speak', ({ payload }) => {
    const wanted = voice()?.toLowerCase();
    if (wanted === undefined) return;
    hush();
    const line = new SpeechSynthesisUtterance(payload.text.slice(0, MAX_SPOKEN_CHARS));
    const matches = ({ name, lang }: SpeechSynthesisVoice) => `${name} ${lang}`.toLowerCase().includes(wanted);
    if (wanted) line.voice = speechSynthesis.getVoices().find(matches) ?? null;
    line.onend = line.onerror = () => {
      if (current === line) current = undefined;
    };
    current = line;
    speechSynthesis.speak(line);
  });
  return () => {
    stop();
    hush();
  };
}
