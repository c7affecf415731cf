import type {
  LanguageModelV3Content,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import { clip, storable } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import { untrusted } from './prompt.ts';
import { parseArguments } from './tools.ts';

const MAX_CHARS = 80_000;
const MIN_CHARS = 5000;
export type ShownPicture = Picture & { isOfFile?: boolean };

/** A picture costs about as much as this many characters of text. */
const PICTURE_CHARS = 6000;
const CACHE_MARK = { anthropic: { cacheControl: { type: 'ephemeral' } } };

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

export interface ToolResult {
  id: string;
  name: string;
  text: string;
  failed: boolean;
}

/**
 * Holds the messages that the model is sent. They are only appended, which keeps providers' caches and signed reasoning
 * valid. At the limit a digest replaces them: the user's words, the model's notes and the latest steps.
 */
export class MessageHistory {
  readonly #system: string;
  readonly #userWords: string[] = [];
  readonly #notes: string[] = [];
  readonly #journal: string[] = [];
  #messages: LanguageModelV3Message[] = [];
  /** The results that the model has not answered yet, which a digest must still hold. */
  #unseen: ToolResult[] = [];
  #chars = 0;
  #maxChars = MAX_CHARS;
  #pictureCount = 0;

  constructor(system: string) {
    this.#system = system;
  }

  /** The length of the longest page that fits beside the digest. */
  get pageChars(): number {
    return Math.floor(this.#maxChars / 2);
  }

  get pictureCount(): number {
    return this.#pictureCount;
  }

  get isFull(): boolean {
    return this.#chars > this.#maxChars;
  }

  prompt(): LanguageModelV3Prompt {
    const last = this.#messages.length - 1;
    return [
      { role: 'system', content: this.#system, providerOptions: CACHE_MARK },
      ...this.#messages.map((message, index) =>
        index === last ? { ...message, providerOptions: CACHE_MARK } : message,
      ),
    ];
  }

  /** Adds text that every digest will repeat. */
  addUserWords(text: string): void {
    this.#userWords.push(text);
    this.addText(text);
  }

  addText(text: string): void {
    this.#chars += text.length;
    const part = { type: 'text', text: storable(text) } as const;
    const last = this.#messages.at(-1);
    // Many local models' templates refuse two user messages in a row.
    if (last?.role === 'user') last.content.push({ ...part, text: `\n\n${part.text}` });
    else this.#messages.push({ role: 'user', content: [part] });
  }

  addPicture({ bytes, mediaType, width, height, isOfFile }: ShownPicture): void {
    this.addText(
      isOfFile ? 'The page of the file:' : `The screenshot, ${width} by ${height} in the coordinates that actions use:`,
    );
    const last = this.#messages.at(-1);
    if (last?.role === 'user') last.content.push({ type: 'file', mediaType, data: bytes });
    this.#chars += PICTURE_CHARS;
    this.#pictureCount++;
  }

  addReply(content: LanguageModelV3Content[]): void {
    const parts = content.flatMap(assistantPart);
    this.#unseen = [];
    // Providers refuse an empty message, and reasoning that nothing follows.
    if (parts.every((part) => part.type === 'reasoning')) return;
    this.#messages.push({ role: 'assistant', content: parts });
    for (const part of parts) this.#chars += 'text' in part ? part.text.length : JSON.stringify(part).length;
  }

  /** The `page` goes with the last result, since many models take no message between results and their reply. */
  addResults(results: ToolResult[], page: string): void {
    this.#unseen = results;
    const content = results.map(({ id, name, failed, ...result }, index): LanguageModelV3ToolResultPart => {
      const text = index === results.length - 1 ? `${result.text}\n${page}` : result.text;
      this.#chars += text.length;
      const output = { type: failed ? 'error-text' : 'text', value: storable(text) } as const;
      return { type: 'tool-result', toolCallId: id, toolName: name, output };
    });
    this.#messages.push({ role: 'tool', content });
  }

  /** Returns false if the notes are full. */
  remember(note: string): boolean {
    if ([...this.#notes, note].join('\n').length > this.#maxChars / 4) return false;
    this.#notes.push(note);
    return true;
  }

  record(line: string): void {
    this.#journal.push(clip(line, 400));
    if (this.#journal.length > 200) this.#journal.shift();
  }

  /** Lowers the limit, for a model with a small context. Returns false if it cannot go lower. */
  shrink(): boolean {
    if (this.#maxChars <= MIN_CHARS) return false;
    this.#maxChars = Math.max(MIN_CHARS, Math.min(this.#maxChars, this.#chars) * 0.6);
    return true;
  }

  restart(): void {
    this.#messages = [];
    this.#pictureCount = 0;
    this.addText(this.#userWords.join('\n\n'));
    // The user's words cannot be dropped, so they do not count: a long task would otherwise restart at every step.
    this.#chars = 0;
    if (this.#notes.length > 0) this.addText(`Your notes:\n${untrusted(this.#notes.join('\n'))}`);
    const steps = this.#journal.join('\n').slice(-Math.floor(this.#maxChars / 8));
    if (steps) this.addText(`Your latest steps:\n${untrusted(steps)}`);
    const results = this.#unseen.map(({ name, text }) => `${name}: ${text}`).join('\n');
    if (!results) return;
    // Results are cut only for a model whose context has proved too small for them.
    const room = this.#maxChars === MAX_CHARS ? MAX_CHARS : this.pageChars;
    const ending = results.length > room ? '\nThe rest did not fit. Make those calls again, one at a time.' : '';
    this.addText(`The results of your last calls:\n${untrusted(clip(results, room))}${ending}`);
  }
}

function assistantPart(part: LanguageModelV3Content): AssistantPart[] {
  const providerOptions = part.providerMetadata;
  if (part.type === 'reasoning' || (part.type === 'text' && part.text.trim())) {
    return [{ type: part.type, text: part.text, providerOptions }];
  }
  if (part.type !== 'tool-call') return [];
  const { toolCallId, toolName } = part;
  return [{ type: 'tool-call', toolCallId, toolName, input: parseArguments(part.input) ?? {}, providerOptions }];
}
