import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { FileTextQuery, IfExists, PageNumber } from '../protocol/file.ts';
import { MAX_GIVEN_FILES } from '../protocol/given-file.ts';
import { ApiError, type FileEntry, type SessionHandle } from '../sdk/index.ts';
import { FileInput, loadFiles } from './file-input.ts';
import { contentReply, image, type Reply, reply } from './reply.ts';
import { ACTS, defineTool, READS, sessionId, type Tool } from './tool.ts';

const MAX_RAW_BYTES = 5 * 1024 * 1024;
const MAX_PICTURES = 3;
/** Claude Code moves a longer result to a file, and Codex cuts out its middle. */
const MAX_TEXT_CHARS = 30_000;
const IMAGE_TYPES: Record<string, string> = { ffd8ff: 'image/jpeg', '89504e': 'image/png' };

const describeFile = ({ name, size }: FileEntry): string => `${name}, ${size} bytes`;

async function textReply(session: SessionHandle, name: string, from: number | undefined, signal: AbortSignal) {
  const reading = await session.readText(name, { from, maxChars: MAX_TEXT_CHARS, signal });
  const { file, text, next, scannedPages = [] } = reading;
  const drawn = scannedPages.slice(0, MAX_PICTURES);
  const pictures = await Promise.all(drawn.map((page) => session.readPage(name, page, { signal })));
  const notes = [
    reading.note,
    drawn.length > 0 && `The pictures are of the scanned pages ${drawn.join(', ')}.`,
    scannedPages.length > drawn.length && 'Ask for each other scanned page with page.',
    next !== undefined && `More follows: call again with from=${next}.`,
  ];
  const note = notes.filter(Boolean).join(' ') || undefined;
  return contentReply(
    [`${describeFile(file)}:`, text, note].filter(Boolean).join('\n'),
    { ...reading, note, isCut: next !== undefined },
    ...pictures.map((bytes) => image(bytes, 'image/jpeg')),
  );
}

/** Answers for a file that has no text to read. */
async function rawReply(
  session: SessionHandle,
  file: FileEntry,
  { message }: Error,
  signal: AbortSignal,
): Promise<Reply> {
  if (file.size > MAX_RAW_BYTES) {
    const advice = `fetch it with "agent-computer sessions files ${session.id} --out DIR"`;
    throw new AgentComputerError('too_large', `${message} It is over 5 MB: ${advice}.`);
  }
  const bytes = Buffer.from(await session.readFile(file.name, { signal }));
  const imageType = IMAGE_TYPES[bytes.toString('hex', 0, 3)];
  if (imageType) return contentReply(describeFile(file), { file }, image(bytes, imageType));
  const uri = `agent-computer://${session.id}/files/${encodeURIComponent(file.name)}`;
  return contentReply(
    `${describeFile(file)}\n${message}`,
    { file, note: message },
    { type: 'resource', resource: { uri, blob: bytes.toString('base64') } },
  );
}

export const FILE_TOOLS: Tool[] = [
  defineTool({
    name: 'computer_files',
    description: "Lists the session's files and downloads, or reads the one named. PDF, XLSX and DOCX come as text.",
    input: z.strictObject({
      sessionId,
      name: z.string().optional(),
      from: FileTextQuery.shape.from.unwrap().optional(),
      page: PageNumber.optional().describe('See this PDF page as a picture'),
    }),
    annotations: READS,
    async run({ sessionId: id, name, from, page }, { signal, session: findSession }) {
      const session = await findSession(id);
      const files = await session.files({ signal });
      const listing = files.map(describeFile).join('\n') || 'There are no files.';
      if (name === undefined) return reply(listing, { files });
      const file = files.find((candidate) => candidate.name.normalize() === name.normalize());
      if (!file) throw new AgentComputerError('not_found', `There is no such file. ${listing}`);
      if (page !== undefined) {
        const picture = image(await session.readPage(name, page, { signal }), 'image/jpeg');
        return contentReply(`${file.name}, page ${page}`, { file, page }, picture);
      }
      return textReply(session, name, from, signal).catch((error: unknown) => {
        if (error instanceof ApiError && error.detail?.hasNoText) return rawReply(session, file, error, signal);
        throw error;
      });
    },
  }),
  defineTool({
    name: 'computer_put_files',
    description: 'Gives the session files, for the upload action or its agent. Each has text, base64 or a local path.',
    input: z.strictObject({
      sessionId,
      files: z.array(FileInput).min(1).max(MAX_GIVEN_FILES),
      ifExists: z.enum(IfExists.options).optional(),
    }),
    annotations: { ...ACTS, openWorldHint: false },
    async run({ sessionId: id, files: inputs, ifExists }, { state, signal, session: findSession }) {
      const session = await findSession(id);
      const given = await loadFiles(inputs, state.openLocalFile);
      const files = await session.writeFiles(given, { ifExists, signal });
      return reply(`Saved:\n${files.map(describeFile).join('\n')}`, { files });
    },
  }),
];
