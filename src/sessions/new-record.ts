import { newId } from '../base/id.ts';
import { redactAddresses } from '../guard/redact-addresses.ts';
import type { Dependencies } from './dependencies.ts';
import { sealWebhook } from './notices/webhooks.ts';
import type { PreparedHire } from './prepare-hire.ts';
import { showsSecrets } from './recording.ts';
import type { SessionRecord } from './records.ts';

type Deps = Pick<Dependencies, 'clock' | 'media' | 'nodeId' | 'sealer'>;

/** Builds a session as it is first stored, with its secrets scrubbed or sealed. */
export function newRecord(deps: Deps, hire: PreparedHire, payer: string | null): SessionRecord {
  const { clock, nodeId, media } = deps;
  const recording = media.video && media.recordingMs > 0 ? 'on' : 'none';
  const id = newId('ses');
  const { request, agent, vault, order } = hire;
  const isRecorded = request.record ?? !showsSecrets(hire);
  return {
    id,
    accountId: order.accountId,
    hirerAgentId: hire.hirer.agentId,
    payer: order.source.kind === 'x402' ? payer : null,
    agentId: agent.id,
    agentName: agent.name,
    roomId: hire.roomId ?? null,
    partOf: hire.partOf ?? null,
    nodeId,
    tier: request.tier,
    isolation: null,
    requestKeyId: hire.signer?.keyId ?? null,
    drivenBy: hire.drivenBy,
    hasJob: hire.brain !== undefined,
    task: request.task ? redactAddresses(vault.scrub(request.task)) : null,
    startUrl: request.startUrl ? redactAddresses(vault.scrub(request.startUrl)) : null,
    sealedWebhook: sealWebhook(deps.sealer, id, request.webhook),
    visibility: request.visibility,
    maxSpendUsd: request.maxSpendUsd ?? null,
    maxDurationS: request.maxDurationS,
    screen: null,
    recording: isRecorded ? recording : 'declined',
    recordingStartedAt: null,
    recordingExpiresAt: null,
    status: 'provisioning',
    outcome: null,
    endReason: null,
    result: null,
    error: null,
    createdAt: new Date(clock.now()),
    startedAt: null,
    paidUntil: null,
    endedAt: null,
    retainedUntil: null,
    sweptAt: null,
    eraseAt: null,
    erasedAt: null,
    receiptHash: null,
  };
}
