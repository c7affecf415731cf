import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { ERROR_STATUS } from '../../base/errors.ts';
import { ROUTES } from '../../protocol/api/index.ts';
import type { Access, RouteSpec } from '../../protocol/api/route-spec.ts';

const ErrorBody = z
  .looseObject({
    error: z.enum(Object.keys(ERROR_STATUS)),
    message: z.string(),
    detail: z.record(z.string(), z.unknown()).optional(),
  })
  .meta({ id: 'Error' });

const WHO: Record<Access, string> = {
  public: 'Open to anyone.',
  account: "Needs an account's API key.",
  operator: "Needs the owner's API key.",
  watch: 'Needs any credential for the session, or none if it is public.',
  control: "Needs a control token, the session's token or the hirer's API key.",
  member: "Needs the room owner's API key, or a member's token.",
  'room-owner': "Needs the room owner's API key.",
  own: "Needs the session's token or the hirer's API key.",
};

const json = (schema: z.ZodType) => ({ 'application/json': { schema } });

function describeRoute(method: string, path: string, spec: RouteSpec): RouteConfig {
  const { summary, access, query, answers, documentedBody: body = spec.body } = spec;
  const names = [...path.matchAll(/:(\w+)/g)].map(([, name]) => name);
  const responses = Object.entries(answers).map(([status, answer]) => {
    if (answer === null) return [status, { description: summary }];
    const content = typeof answer === 'string' ? { [answer]: { schema: { type: 'string' } } } : json(answer);
    return [status, { description: summary, content }];
  });
  return {
    method: method.toLowerCase() as RouteConfig['method'],
    path: path.replace(/:(\w+)\+?/g, '{$1}'),
    summary,
    description: WHO[access] + (spec.admitsMembers ? " On a room's computer, a member's token does too." : ''),
    security: access === 'public' || access === 'watch' ? [{}, { bearer: [] }] : [{ bearer: [] }],
    request: {
      params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
      query,
      body: body && { content: { [spec.bodyType ?? 'application/json']: { schema: body } } },
    },
    responses: { ...Object.fromEntries(responses), default: { description: 'A refusal', content: json(ErrorBody) } },
  };
}

export function describeApi(version: string, url: string): object {
  const app = new OpenAPIHono();
  for (const [name, spec] of Object.entries<RouteSpec>(ROUTES)) {
    const [method = '', path = ''] = name.split(' ');
    app.openAPIRegistry.registerPath(describeRoute(method, path, spec));
  }
  app.openAPIRegistry.registerComponent('securitySchemes', 'bearer', { type: 'http', scheme: 'bearer' });
  return app.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Agent Computer', version }, servers: [{ url }] });
}
