import { newId } from '../base/id.ts';
import type { VerifiedOrder } from '../commerce/billing.ts';
import { redactAddresses } from '../guard/redact-addresses.ts';
import type { Dependencies } from './dependencies.ts';
import type { PreparedHire } from './job.ts';
import { showsSecrets } from './recording.ts';
import type { SessionRecord } from './records.ts';
import { sealWebhook } from './webhooks.ts';

/** A session as it is first stored, with its secrets scrubbed or sealed. */
export function newRecord(deps: Dependencies, job: PreparedHire, { payer }: VerifiedOrder): SessionRecord {
  const { clock, nodeId, media } = deps;
  const recording = media.video && media.recordingMs > 0 ? 'on' : 'none';
  const id = newId('ses');
  const { request, agent, vault, order } = job;
  const isRecorded = request.record ?? !showsSecrets(job);
  const now = new Date(clock.now());
  return {
    id,
    accountId: order.accountId,
    hirerAgentId: job.hirer.agentId,
    payer: order.source.kind === 'x402' ? payer : null,
    agentId: agent.id,
    agentName: agent.name,
    roomId: job.room?.id ?? null,
    nodeId,
    tier: request.tier,
    isolation: null,
    drivenBy: job.drivenBy,
    hasJob: job.brain !== undefined,
    task: request.task ? redactAddresses(vault.scrub(request.task)) : null,
    startUrl: request.startUrl ? redactAddresses(vault.scrub(request.startUrl)) : null,
    sealedWebhook: sealWebhook(deps, id, request.webhook),
    visibility: request.visibility,
    maxSpendUsd: request.maxSpendUsd ?? null,
    maxDurationS: request.maxDurationS,
    screen: null,
    recording: isRecorded ? recording : 'declined',
    recordingStartedAt: null,
    recordingExpiresAt: null,
    status: 'provisioning',
    endReason: null,
    result: null,
    error: null,
    createdAt: now,
    startedAt: null,
    paidUntil: null,
    heartbeatAt: now,
    endedAt: null,
    retainedUntil: null,
    sweptAt: null,
    eraseAt: null,
    erasedAt: null,
    receiptHash: null,
  };
}
