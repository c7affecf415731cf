import { requireDomains } from '../mcp/host-secrets.ts';
import type { McpOptions } from '../mcp/index.ts';
import { parseMicros } from '../sdk/dollars.ts';
import { readClientCertificates } from './client-certificate.ts';
import type { Invocation } from './invocation.ts';
import { readSecretsFile } from './secrets-file.ts';

/** Checks the flags of `mcp` and reads the files that they name. `mcp install` does so too, before it writes them. */
export async function readMcpInputs(
  invocation: Invocation,
): Promise<Pick<McpOptions, 'secrets' | 'clientCertificates'>> {
  const { maxSpend, secretsFile } = invocation.options;
  if (maxSpend !== undefined) parseMicros('--max-spend', maxSpend.replace(/^\$/, ''));
  return {
    secrets: secretsFile ? requireDomains(await readSecretsFile(secretsFile)) : {},
    clientCertificates: await readClientCertificates(invocation),
  };
}
