import type { LanguageModelV3FunctionTool, LanguageModelV3ToolCall } from '@ai-sdk/provider';
import { z } from 'zod';
import { AgentComputerError } from '../../../base/errors.ts';
import { parseInput } from '../../../protocol/fields.ts';
import type { ExtraTool, ToolAnswer, ToolContext } from '../../extension.ts';
import { parseArguments } from './tools.ts';

export function describeExtraTool({ name, description, input }: ExtraTool): LanguageModelV3FunctionTool {
  const { type, properties, required } = z.toJSONSchema(input, { io: 'input' });
  return { type: 'function', name, description, inputSchema: { type, properties, required } as object, strict: false };
}

export function callExtraTool(
  tool: ExtraTool,
  call: LanguageModelV3ToolCall,
  signal: AbortSignal,
  context: ToolContext,
): Promise<ToolAnswer> {
  const given = parseArguments(call.input);
  if (!given)
    throw new AgentComputerError('invalid_request', 'The arguments are not a JSON object. Send the call again.');
  // Some models fill every optional field with null.
  const filled = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return tool.run(parseInput(tool.input, filled), signal, context);
}
