import { clip, counted, squeeze } from '../../base/text.ts';
import type { Mail } from './mailer.ts';
import type { Notice } from './notice.ts';

const MAX_QUOTE_CHARS = 1000;

type Wording = Omit<Mail, 'to'>;

/** A page or a model wrote this. As one marked line, it cannot pass for the server's own words or links. */
function quote(text: string | null | undefined): string | undefined {
  if (!text) return undefined;
  return `> ${clip(squeeze(text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ')), MAX_QUOTE_CHARS)}`;
}

const compose = (subject: string, ...paragraphs: (string | false | null | undefined)[]): Wording => ({
  subject,
  text: `${[`${subject}.`, ...paragraphs].filter(Boolean).join('\n\n')}\n`,
});

/** A subject holds only our own words, ids and a job's name, which has no spaces or punctuation. */
export function wordNotice(notice: Notice, origin: string, controlUrl?: string): Wording {
  const footer = `To stop these messages: ${origin}/dashboard/notifications`;
  if (notice.type === 'session.needs_human') {
    const { sessionId, reason } = notice.data;
    const link = controlUrl && `Take over, within 15 minutes: ${controlUrl}`;
    const page = `Or sign in and open: ${origin}/live/${sessionId}`;
    return compose(`Session ${sessionId} needs a person`, quote(reason), link, page, footer);
  }
  if (notice.type === 'session.ended') {
    const { sessionId, outcome, endReason, error, result } = notice.data;
    const subject = `Session ${sessionId} ${outcome === 'none' ? 'ended' : outcome}`;
    const page = `Its replay and receipt: ${origin}/live/${sessionId}`;
    return compose(subject, quote(error?.message ?? result?.summary ?? endReason), page, footer);
  }
  if (notice.type === 'batch.ended') {
    const { batchId, name, outcome, reason } = notice.data;
    return compose(`Batch ${name} ${outcome}`, quote(reason), `Its rows: ${origin}/batches/${batchId}`, footer);
  }
  const { jobId, jobName, reason } = notice.data;
  const page = `The job: ${origin}/jobs/${jobId}`;
  switch (notice.type) {
    case 'run.ended':
      return compose(`A run of job ${jobName} ${notice.data.outcome}`, quote(reason), page, footer);
    case 'run.missed': {
      const subject = `Job ${jobName} missed ${counted(notice.data.count, 'run')}`;
      return compose(subject, `The first was due at ${notice.data.dueAt}.`, quote(reason), page, footer);
    }
    case 'job.paused':
      return compose(`Job ${jobName} is paused`, quote(reason), 'It stays so until you resume it.', page, footer);
  }
}

/** Anyone may be sent this, so it holds nothing that an account wrote. */
export function wordCode(code: string, origin: string): Wording {
  return compose(
    'Confirm this address for Agent Computer',
    `Someone asked ${origin} to send notifications here. If that was you, enter this code within a day:`,
    code,
    'If it was not, do nothing and give the code to nobody. Without it, no notification is sent.',
  );
}
