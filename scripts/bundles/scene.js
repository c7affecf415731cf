import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'vite';
import { root } from '../tools.js';

const folder = resolve(process.argv[2]);
const libraries = join(root, 'node_modules/three/examples/jsm/libs');

/** The loaders name their decoders in a way that would make Vite inline them. They are served as files. */
const leaveDecoders = {
  name: 'leave-decoders',
  enforce: 'pre',
  transform: (code, id) =>
    /(DRACO|KTX2)Loader\.js$/.test(id) ? code.replaceAll('import.meta.url', 'String(import.meta.url)') : null,
};

await build({
  configFile: false,
  logLevel: 'warn',
  publicDir: false,
  plugins: [leaveDecoders],
  build: {
    outDir: folder,
    emptyOutDir: false,
    target: 'es2023',
    lib: { entry: join(root, 'src/embed/three-d/elements.ts'), formats: ['es'] },
    rolldownOptions: {
      preserveEntrySignatures: 'allow-extension',
      output: { minify: true, entryFileNames: 'elements.js', chunkFileNames: '[name]-[hash].js' },
    },
  },
});

for (const name of ['draco_decoder.wasm', 'draco_wasm_wrapper.js']) {
  copyFileSync(join(libraries, 'draco/gltf', name), join(folder, name));
}
copyFileSync(join(libraries, 'basis/basis_transcoder.wasm'), join(folder, 'basis_transcoder.wasm'));

// The Basis transcoder writes two kinds of glue function from strings, which a page without 'unsafe-eval' refuses.
// These closures do the same work, with the variables that are in scope at each place.
const WITHOUT_EVAL = {
  'newFunc(Function,args)(...closureArgs)': `function (...given) {
    const stack = needsDestructorStack ? [] : null;
    const types = argTypes.slice(isClassMethodFunc ? 1 : 2);
    const values = isClassMethodFunc ? [this, ...given] : given;
    const wired = types.map((type, index) => type.toWireType(stack, values[index]));
    const result = cppInvokerFunc(cppTargetFunc, ...wired);
    if (stack) runDestructors(stack);
    else types.forEach((type, index) => type.destructorFunction?.(wired[index]));
    if (returns) return argTypes[0].fromWireType(result);
  }`,
  'newFunc(Function,params)(...args)': `function (object, method, destructorsRef, pointer) {
    const values = types.map((type) => {
      const value = type.readValueFromPointer(pointer);
      pointer += type.argPackAdvance;
      return value;
    });
    const result = kind === 1 ? new method(...values) : method.call(...(kind === 0 ? [object] : []), ...values);
    if (!retType.isVoid) return emval_returnValue(retType, destructorsRef, result);
  }`,
};

let transcoder = readFileSync(join(libraries, 'basis/basis_transcoder.js'), 'utf8');
for (const [call, closure] of Object.entries(WITHOUT_EVAL)) {
  if (!transcoder.includes(call)) throw new Error(`three's Basis transcoder no longer has ${call}: update this patch.`);
  transcoder = transcoder.replace(call, () => closure);
}
const notice = '// Basis Universal (Apache-2.0), as three.js ships it, changed by Agent Computer to need no eval.\n';
writeFileSync(join(folder, 'basis_transcoder.js'), notice + transcoder);
