import module from 'node:module';
import { fileURLToPath } from 'node:url';

// From version 22, Node can keep compiled code between starts. Its usual folder is in /tmp, where others could write.
// If this folder cannot be written, Node goes on without a cache.
module.enableCompileCache?.(fileURLToPath(new URL('../../.cache/compiled', import.meta.url)));
