import { z } from 'zod';
import type { Credential } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Actor } from '../../protocol/control.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { Fence } from './driving.ts';
import { takeControl } from './input/take-control.ts';

const personOf = ({ id }: Credential): Actor => ({ kind: 'person', id });

export function controlRoutes(services: Services): Route[] {
  const { sessions } = services;
  const controlOf = (id: string) => sessions.requireOpen(id).requireLive().control;

  return [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/control',
        summary: 'Take over as a person; with your `fence`, keep the grant from expiring',
        access: 'control',
        body: z.strictObject({ fence: Fence.optional() }),
        answers: { 200: z.object({ fence: z.int() }) },
      },
      async ({ c, record, credential, body: { fence } }) => {
        const control = controlOf(record.id);
        if (fence === undefined) return c.json({ fence: await takeControl(services, record, credential) });
        if (control.renew(personOf(credential), fence)) return c.json({ fence });
        throw new AgentComputerError('stale_fence', 'You no longer hold control. Take over again.');
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/sessions/:id/control',
        summary: 'Hand control back',
        access: 'control',
        query: z.object({ fence: Fence }),
        answers: { 200: z.object({}) },
      },
      async ({ c, record, credential, query }) => {
        await controlOf(record.id).handBack(personOf(credential), query.fence);
        return c.json({});
      },
    ),
  ];
}
