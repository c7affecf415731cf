import { ignoreError } from '../../base/ignored-errors.ts';
import type { ComputerSource, RuntimeContext } from '../pool/computer-source.ts';
import type { JailPrograms } from '../sandbox/jail/enclosure.ts';
import { findWindowedPrograms } from '../sandbox/programs.ts';
import { DEFAULT_VIEWPORT } from './chromium-flags.ts';
import { openLocalSource } from './launcher.ts';

/** Opens the source of full browsers on virtual displays, or says why there is none. */
export function openWindowedSource(
  chromiumPath: string | undefined,
  jail: JailPrograms,
  context: RuntimeContext,
): { source?: ComputerSource; missing?: string } {
  const { chromium, xvfb, lack } = findWindowedPrograms(chromiumPath);
  if (!chromium || !xvfb) return { missing: `${lack}. Run "agent-computer doctor --fix", and start the server again` };
  // Nothing is prepared until the first launch, so an unused source costs nothing.
  let opening: Promise<ComputerSource> | undefined;
  const source: ComputerSource = {
    isolation: 'jail',
    spareScreen: DEFAULT_VIEWPORT,
    async launch(signal, screen) {
      opening ??= openLocalSource(chromium, jail, context, xvfb).catch((error: unknown) => {
        opening = undefined;
        throw error;
      });
      return (await opening).launch(signal, screen);
    },
    close: async () => (await opening?.catch(ignoreError('preparing windowed browsers')))?.close?.(),
  };
  return { source };
}
