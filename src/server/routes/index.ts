import type { ROUTES } from '../../protocol/api/index.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';
import { agentHandlers } from './agents.ts';
import { batchHandlers } from './batches.ts';
import { cdpHandlers } from './cdp.ts';
import { diaryHandlers } from './diary.ts';
import { drivingHandlers } from './driving.ts';
import { feedbackHandlers } from './feedback.ts';
import { fileHandlers } from './files.ts';
import { healthHandlers } from './health.ts';
import { jobHandlers } from './jobs.ts';
import { keyHandlers } from './keys.ts';
import { type Dispatch, mcpHandlers } from './mcp.ts';
import { memoryHandlers } from './memories.ts';
import { moderationHandlers } from './moderation.ts';
import { moneyHandlers } from './money.ts';
import { notificationHandlers } from './notifications.ts';
import { oauthHandlers } from './oauth.ts';
import { operatorHandlers } from './operator.ts';
import { playbookHandlers } from './playbooks.ts';
import { profileHandlers } from './profiles.ts';
import { provenanceHandlers } from './provenance.ts';
import { recordingHandlers } from './recording.ts';
import { registryHandlers } from './registry.ts';
import { roomHandlers } from './rooms.ts';
import { sessionHandlers } from './sessions.ts';
import { signInHandlers } from './sign-in.ts';
import { skillHandlers } from './skills.ts';
import { storedSecretHandlers } from './stored-secrets.ts';
import { streamHandlers } from './stream.ts';
import { takeoverHandlers } from './takeover.ts';
import { tokenHandlers } from './tokens.ts';
import { videoHandlers } from './video.ts';
import { wallHandlers } from './wall.ts';

export function createHandlers(services: Services, dispatch: Dispatch): Handlers<typeof ROUTES> {
  return {
    ...healthHandlers(services),
    ...sessionHandlers(services),
    ...drivingHandlers(services),
    ...takeoverHandlers(services),
    ...tokenHandlers(services),
    ...cdpHandlers(services),
    ...fileHandlers(services),
    ...roomHandlers(services),
    ...batchHandlers(services),
    ...streamHandlers(services),
    ...wallHandlers(services),
    ...videoHandlers(services),
    ...recordingHandlers(services),
    ...provenanceHandlers(services),
    ...moneyHandlers(services),
    ...profileHandlers(services),
    ...storedSecretHandlers(services),
    ...jobHandlers(services),
    ...notificationHandlers(services),
    ...playbookHandlers(services),
    ...memoryHandlers(services),
    ...skillHandlers(services),
    ...signInHandlers(services),
    ...keyHandlers(services),
    ...mcpHandlers(services, dispatch),
    ...oauthHandlers(services),
    ...agentHandlers(services),
    ...diaryHandlers(services),
    ...registryHandlers(services),
    ...feedbackHandlers(services),
    ...operatorHandlers(services),
    ...moderationHandlers(services),
  };
}
