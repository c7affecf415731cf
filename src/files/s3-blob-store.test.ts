import { writeFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../test/support/loopback.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { openS3BlobStore } from './s3-blob-store.ts';

test('a write that is answered 429, as R2 does for two in a second, is sent again whole', async () => {
  const writes = [];
  const bucket = await listen(async (request, response) => {
    if (request.method === 'GET') return response.end('<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>');
    if (writes.push(await text(request)) > 1) return response.setHeader('etag', '"1"').end();
    response.writeHead(429).end('<Error><Code>TooManyRequests</Code></Error>');
  });
  onTestFinished(bucket.close);
  const location = {
    bucket: 'b',
    prefix: '',
    endpoint: bucket.url,
    region: 'auto',
    accessKeyId: 'a',
    secretAccessKey: 's',
  };
  const store = await openS3BlobStore(location, scratchFolder());
  onTestFinished(store.close);
  const draft = await store.tempPath('index.json');
  await writeFile(draft, '{"files":[]}');
  await store.commit('index.json', draft);
  expect(writes).toEqual(['{"files":[]}', '{"files":[]}']);
});
