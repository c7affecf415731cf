import { z } from 'zod';
import { invalidField } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { isRecord, parseJson } from '../base/json.ts';
import { parseInput } from '../protocol/fields.ts';
import { MAX_GIVEN_FILES } from '../protocol/given-file.ts';
import { HireRequest } from '../protocol/hire.ts';
import { FileInput, loadFiles } from './file-input.ts';
import { liveViewMeta } from './live-view.ts';
import { joinLines } from './reply.ts';
import { startSession } from './start-session.ts';
import { ACTS, defineTool, listFields } from './tool.ts';

const { task, clientCertificates: _, idleTimeoutS, maxDurationS, ...hireFields } = HireRequest.shape;

const StartInput = z.strictObject({
  ...hireFields,
  // These two lose their defaults, which depend on the price.
  idleTimeoutS: idleTimeoutS.unwrap().optional(),
  maxDurationS: maxDurationS.unwrap().optional(),
  files: z.array(FileInput).max(MAX_GIVEN_FILES).optional(),
  taskPrompt: task.describe("For the server's own agent, in place of driving"),
});

const { startUrl, taskPrompt, tier, profile, saveProfile, allowDomains } = StartInput.shape;
const USUAL = { startUrl, taskPrompt, tier, profile: profile.describe('A saved login'), saveProfile, allowDomains };
const OTHERS = Object.keys(StartInput.shape).filter((name) => !(name in USUAL));

/** Some providers let a model write only the fields that are listed, so all the others can also come in one of them. */
function parseStartInput({ options, ...fields }: Record<string, unknown>): z.output<typeof StartInput> {
  const more = typeof options === 'string' ? parseJson(options || '{}') : (options ?? {});
  if (!isRecord(more)) throw invalidField('options', 'must be a JSON object, such as {"locale":"fr-FR"}.');
  return parseInput(StartInput, { ...more, ...fields });
}

export const START_TOOL = defineTool({
  name: 'session_start',
  description:
    'Starts an isolated browser, and returns the page at startUrl, with links for your user. It may cost money by the minute.',
  input: z.looseObject({}),
  listed: listFields({ ...USUAL, options: z.string().describe(`A JSON object with any of: ${OTHERS.join(' ')}`) }),
  annotations: ACTS,
  opensApp: true,
  async run(given, call) {
    const { state, signal, showsApps } = call;
    const { taskPrompt, files, ...request } = parseStartInput(given);
    const loaded = files && (await loadFiles(files, state.openLocalFile));
    const { session, text, data } = await startSession({ ...request, task: taskPrompt, files: loaded }, call);
    await call.session(session.id);
    const hasWork = taskPrompt || request.playbook || request.guidedLogin;
    const isDriven = request.startUrl && !hasWork && !request.roomId;
    // The session is paid for and runs, so the model must hear of it whatever becomes of these two.
    const [page, meta] = await Promise.all([
      isDriven ? session.observe({ mode: 'brief', signal }).catch(ignoreError('taking the first look')) : undefined,
      showsApps ? liveViewMeta(state, session.id).catch(ignoreError('opening the live view')) : undefined,
    ]);
    const advice = (hasWork || isDriven) && 'Call session_watch to see how it goes.';
    return () => ({ text: joinLines(text, page ? state.showPage(session.id, page, true).text : advice), data, meta });
  },
});
