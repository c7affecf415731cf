import type { Reasoning } from '../model.ts';
import type { Effort } from './provider.ts';

/** Anthropic advises this for work with tools. Its own default is `high`, which is slower and dearer. */
const DEFAULT_EFFORT = 'medium';
const maxOutputTokens = 32_000;

/** Claude 4.6 and later decide for themselves how long to think. A date after the number is no minor version. */
const ADAPTIVE_CLAUDE = /claude-[a-z]+-(4[-.][6-9]|[5-9])(?!\d)/;
/** These write their notes between tool calls as thinking, which is sent only if `updates` are asked for. */
const CLAUDE_WITH_UPDATES = /claude-((sonnet|opus)-5-5|fable-5-[12])/;
const REASONING_GPT = /^(gpt-[5-9]|o\d)(?!.*-chat)/;
const GEMINI_WITH_LEVELS = /gemini-([3-9]|(flash|flash-lite|pro)-latest)/;

export function claudeReasoning(name: string, given: Effort | undefined): Reasoning | undefined {
  if (!ADAPTIVE_CLAUDE.test(name)) return given && { choices: [{ anthropic: { effort: given } }] };
  const effort = given ?? DEFAULT_EFFORT;
  // A gateway may refuse the beta header that `updates` needs.
  const displays = CLAUDE_WITH_UPDATES.test(name) ? ['updates', 'summarized'] : ['summarized'];
  const choices = displays.map((display) => ({ anthropic: { effort, thinking: { type: 'adaptive', display } } }));
  return { choices: [...choices, { anthropic: { effort } }], maxOutputTokens };
}

export function bedrockReasoning(name: string, given: Effort | undefined): Reasoning | undefined {
  const maxReasoningEffort = given ?? DEFAULT_EFFORT;
  const plain = { bedrock: { reasoningConfig: { maxReasoningEffort } } };
  if (!ADAPTIVE_CLAUDE.test(name)) return given && { choices: [plain] };
  const reasoningConfig = { maxReasoningEffort, type: 'adaptive', display: 'summarized' };
  return { choices: [{ bedrock: { reasoningConfig } }, plain], maxOutputTokens };
}

export function gptReasoning(name: string, given: Effort | undefined): Reasoning | undefined {
  if (!given && !REASONING_GPT.test(name)) return undefined;
  // On Azure the name is a deployment's, from which the library cannot tell that the model reasons.
  const openai = { reasoningEffort: given ?? DEFAULT_EFFORT, forceReasoning: true };
  // OpenAI gives summaries only to organisations that it has verified.
  return { choices: [{ openai: { ...openai, reasoningSummary: 'auto' } }, { openai }], maxOutputTokens };
}

export function geminiReasoning(name: string, given: Effort | undefined): Reasoning | undefined {
  const hasLevels = GEMINI_WITH_LEVELS.test(name);
  if (!hasLevels && !name.includes('gemini-2.5')) return undefined;
  const shown = { includeThoughts: true };
  const configs = hasLevels ? [{ ...shown, thinkingLevel: given ?? DEFAULT_EFFORT }, shown] : [shown];
  return { choices: configs.map((thinkingConfig) => ({ google: { thinkingConfig } })), maxOutputTokens };
}

export function openRouterReasoning(name: string, given: Effort | undefined): Reasoning | undefined {
  const model = name.slice(name.indexOf('/') + 1);
  const isKnown = [ADAPTIVE_CLAUDE, REASONING_GPT, GEMINI_WITH_LEVELS].some((family) => family.test(model));
  if (!isKnown && !given) return undefined;
  const choices = [{ compatible: { reasoning: { effort: given ?? DEFAULT_EFFORT } } }];
  return isKnown ? { choices, maxOutputTokens } : { choices };
}

/** For servers of many models, few of which take `reasoning_effort`. It is sent only if the operator chose one. */
export function chosenReasoning(optionsKey: string) {
  return (_name: string, reasoningEffort: Effort | undefined): Reasoning | undefined =>
    reasoningEffort && { choices: [{ [optionsKey]: { reasoningEffort } }] };
}
