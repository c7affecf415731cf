import { type AnimationClip, Box3, type Camera, LoadingManager, type Object3D, type WebGLRenderer } from 'three';
import { disposeTree, materialsOf, texturesOf } from './disposal.ts';
import { findFile, type ModelFiles, namedFiles } from './model-files.ts';
import { checkLimit, MODEL_LIMITS, parseOutline } from './model-outline.ts';

export type ModelSource = string | Iterable<File> | ModelFiles;

export interface Model {
  scene: Object3D;
  animations: AnimationClip[];
  cameras?: Camera[];
}

export interface LoadOptions {
  renderer: WebGLRenderer;
  /** This folder has the Draco and Basis decoders. Without it, three.js looks beside its own modules. */
  decoders?: string;
  signal?: AbortSignal;
}

interface Origin {
  name: string;
  /** Opens the model itself, or a file that it names. */
  open(uri?: string): Promise<ReadableStream<Uint8Array<ArrayBuffer>>>;
}

/** Loads a GLB or glTF within `MODEL_LIMITS`. Rejects with a message that can be shown to a person. */
export async function loadModel(source: ModelSource, options: LoadOptions): Promise<Model> {
  const deadline = AbortSignal.timeout(MODEL_LIMITS.timeoutMs);
  const signal = AbortSignal.any([deadline, ...(options.signal ? [options.signal] : [])]);
  const origin = typeof source === 'string' ? createRemoteOrigin(source, signal) : createLocalOrigin(source);
  const urls = new Map<string, string>();
  try {
    const read = createReader(origin);
    const bytes = await (await read()).arrayBuffer();
    const { buffers = [], images = [] } = parseOutline(bytes);
    // The files are fetched here and not by three.js, so that all of them count toward one limit.
    const uris = new Set([...buffers, ...images].flatMap(({ uri }) => (uri && !uri.startsWith('data:') ? uri : [])));
    checkLimit(uris.size, 'files');
    const blobs = await Promise.all([...uris].map(async (uri) => [uri, await read(uri)] as const));
    for (const [uri, blob] of blobs) urls.set(uri, URL.createObjectURL(blob));
    return requireDrawable(await decode(bytes, urls, { ...options, signal }));
  } catch (cause) {
    options.signal?.throwIfAborted();
    const reason = deadline.aborted ? `It took over ${MODEL_LIMITS.timeoutMs / 1000} s.` : reasonOf(cause);
    throw new Error(`${origin.name} cannot be shown. ${reason}`, { cause });
  } finally {
    for (const url of urls.values()) URL.revokeObjectURL(url);
  }
}

function reasonOf(cause: unknown): string {
  const isPlain = cause instanceof Error && cause.name === 'Error';
  return isPlain ? cause.message.replace(/^THREE\.\w+: /, '') : 'Its data is damaged.';
}

function createRemoteOrigin(address: string, signal: AbortSignal): Origin {
  return {
    name: address.split(/[?#]/)[0]?.split('/').at(-1)?.slice(0, 60) || 'The model',
    async open(uri) {
      const what = uri === undefined ? 'It' : `Its file ${uri}`;
      const get = async () => {
        const model = new URL(address, document.baseURI);
        return fetch(uri === undefined ? model : new URL(uri, model), { signal, credentials: 'omit' });
      };
      const response = await get().catch((cause) => {
        throw new Error(`${what} could not be fetched: check the address, and that its server allows CORS.`, { cause });
      });
      if (!response.ok || !response.body) throw new Error(`${what} was answered with HTTP ${response.status}.`);
      return response.body;
    },
  };
}

function createLocalOrigin(source: Iterable<File> | ModelFiles): Origin {
  const files: ModelFiles = source instanceof Map ? source : namedFiles(source as Iterable<File>);
  const path = [...files.keys()].find((name) => /\.(glb|gltf|vrm)$/i.test(name));
  if (path === undefined) throw new Error('None of those files is a .glb, .gltf or .vrm model.');
  return {
    name: path,
    async open(uri) {
      const file = uri === undefined ? files.get(path) : findFile(files, path, uri);
      if (!file) throw new Error(`It needs ${uri}: drop all of its files together.`);
      return file.stream();
    },
  };
}

function createReader(origin: Origin): (uri?: string) => Promise<Blob> {
  let bytes = 0;
  return async (uri) => {
    const stream = (await origin.open(uri)).getReader();
    const chunks = [];
    for (let chunk = await stream.read(); !chunk.done; chunk = await stream.read()) {
      bytes += chunk.value.byteLength;
      if (bytes > MODEL_LIMITS.bytes) {
        await stream.cancel();
        throw new Error(`It is larger than ${MODEL_LIMITS.bytes / 1e6} MB.`);
      }
      chunks.push(chunk.value);
    }
    return new Blob(chunks);
  };
}

async function decode(
  bytes: ArrayBuffer,
  urls: Map<string, string>,
  { renderer, decoders, signal }: LoadOptions & { signal: AbortSignal },
): Promise<Model> {
  const { GLTFLoader, DRACOLoader, KTX2Loader, MeshoptDecoder } = await import('./gltf-loaders.ts');
  signal.throwIfAborted();
  const manager = new LoadingManager().setURLModifier((url) => urls.get(url) ?? url);
  const draco = new DRACOLoader().setWorkerLimit(1);
  const ktx2 = new KTX2Loader(manager).setWorkerLimit(1).detectSupport(renderer);
  if (decoders) {
    draco.setDecoderPath(decoders);
    ktx2.setTranscoderPath(decoders);
  }
  const loader = new GLTFLoader(manager).setDRACOLoader(draco).setKTX2Loader(ktx2).setMeshoptDecoder(MeshoptDecoder);
  const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  try {
    const { scene, animations, cameras } = await Promise.race([loader.parseAsync(bytes, ''), aborted]);
    return { scene, animations, cameras };
  } finally {
    draco.dispose();
    ktx2.dispose();
  }
}

function requireDrawable(model: Model): Model {
  const size = model.scene && new Box3().setFromObject(model.scene);
  const extent = size && !size.isEmpty() ? size.max.distanceTo(size.min) : 0;
  if (!(extent > 0 && Number.isFinite(extent))) throw new Error('There is nothing in it to draw.');
  let pixels = 0;
  model.scene.traverse((node) => {
    for (const { width, height } of materialsOf(node).flatMap(texturesOf)) pixels = Math.max(pixels, width, height);
  });
  if (pixels <= MODEL_LIMITS.texturePixels) return model;
  disposeTree(model.scene);
  throw new Error(`A texture is ${pixels} pixels across, and the limit is ${MODEL_LIMITS.texturePixels}.`);
}
