import { mapStrings, parseJson } from '../base/json.ts';
import { storable } from '../base/text.ts';
import { isDeeperThan } from '../guard/json-depth.ts';
import type { OutputCheck, OutputSchema } from './output-schema.ts';

const MAX_OUTPUT_DEPTH = 32;

/** Models send `output` as JSON text, as they are asked to, or as the value itself. */
export async function readOutput(
  sent: unknown,
  schema: OutputSchema | undefined,
  signal: AbortSignal,
): Promise<OutputCheck> {
  const parsed = typeof sent === 'string' ? parseJson(sent) : undefined;
  if (isDeeperThan(parsed, MAX_OUTPUT_DEPTH)) return { problem: 'output is nested too deeply' };
  if (!schema) return { output: toStorable(typeof parsed === 'object' || typeof parsed === 'string' ? parsed : sent) };
  if (sent === undefined) return { problem: 'output is missing' };

  const asJson = parsed === undefined ? undefined : await schema.check(toStorable(parsed), signal);
  if (asJson && 'output' in asJson) return asJson;
  const asSent = await schema.check(toStorable(sent), signal);
  return 'output' in asSent ? asSent : (asJson ?? asSent);
}

/** The round trip turns numbers that JSON cannot hold, such as 1e999, into null. */
function toStorable(output: unknown): unknown {
  return output === undefined ? undefined : JSON.parse(JSON.stringify(mapStrings(output, storable)));
}
