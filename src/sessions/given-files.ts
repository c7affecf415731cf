import type { Driver } from '../ports/driver.ts';
import type { HireRequest } from '../protocol/hire.ts';

/** Stores the hire's files. It takes them out of the request, which stays in memory for as long as the session. */
export async function storeGivenFiles(request: HireRequest, driver: Driver, signal: AbortSignal): Promise<void> {
  for (const { name, text, base64 = '' } of request.files?.splice(0) ?? []) {
    await driver.writeFile(name, text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text), signal);
  }
}
