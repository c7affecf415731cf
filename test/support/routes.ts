/** The server's route table, as `/openapi.json` gives it. */
export async function routesOf(server) {
  const { paths } = (await server.as().get('/openapi.json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path, name: `${method} ${path}` })),
  );
}

/** Fills in a route's path. `ids` are by the word before `{id}`, as in `{sessions: 'ses_1'}`; the rest become 1. */
export const pathWith = (path, ids) =>
  path.replace(/(\w+)\/\{(id|agentId)\}/, (_, kind) => `${kind}/${ids[kind] ?? 'x'}`).replace(/\{\w+\}/g, '1');
