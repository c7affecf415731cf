import { z } from 'zod';
import { AgentComputerError } from '../protocol/errors.ts';
import { describeCost, describeEnd, VerificationError, verifyReceipt } from '../sdk/index.ts';
import type { Verifiable } from '../verify/receipt.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say } from './terminal.ts';
import { badFile, readUserJson } from './user-file.ts';

const MAX_RECEIPT_MB = 256;

const Jwks = z.object({ keys: z.array(z.looseObject({})) });

export async function verify({ args: [path = ''], options }: Invocation): Promise<number> {
  if (typeof options.jwks !== 'string') {
    const message =
      "Give the operator's public keys with --jwks FILE. Their server has them at /.well-known/jwks.json.";
    throw new AgentComputerError('invalid_request', message);
  }
  const jwks = Jwks.safeParse(await readUserJson(options.jwks)).data;
  if (!jwks) throw badFile(options.jwks, 'it is not a key set, which looks like {"keys": [...]}');
  try {
    const receipt = await verifyReceipt((await readUserJson(path, MAX_RECEIPT_MB)) as Verifiable, jwks);
    if (options.json) {
      printJson({ valid: true, receipt });
      return 0;
    }
    print(`Valid: ${receipt.issuer} signed this receipt for session ${receipt.sessionId}.`);
    print(`Ended ${receipt.endedAt}: ${describeEnd(receipt.endReason)}.`);
    print(`Cost: ${describeCost(receipt)}.`);
    print('It proves what the operator recorded, not that the task was done well.');
    return 0;
  } catch (error) {
    if (!(error instanceof VerificationError)) throw error;
    if (options.json) printJson({ valid: false, message: error.message });
    else say(`Not valid. ${error.message}`);
    return 1;
  }
}
