// Rebuilds the committed bytecode: node contracts/build.js
// The compiler goes into .cache, so that an ordinary install carries none.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root, run } from '../scripts/tools.js';

const TOOLS = ['solc@0.8.39', '@openzeppelin/contracts@5.7.0'];
const CONTRACTS = [
  { name: 'TestUsdc', constant: 'TEST_USDC_BYTECODE', out: 'src/commerce/local/test-usdc.ts' },
  { name: 'TestWalletFactory', constant: 'WALLET_FACTORY_BYTECODE', out: 'test/support/wallet-factory-bytecode.ts' },
  {
    name: 'TestIdentityRegistry',
    constant: 'IDENTITY_REGISTRY_BYTECODE',
    out: 'src/commerce/local/test-identity-registry.ts',
  },
  {
    name: 'TestReputationRegistry',
    constant: 'REPUTATION_REGISTRY_BYTECODE',
    out: 'src/commerce/local/test-reputation-registry.ts',
  },
];

const folder = join(root, '.cache', 'solidity');
mkdirSync(folder, { recursive: true });
run('npm', ['install', '--prefix', folder, '--no-save', '--ignore-scripts', ...TOOLS]);
const solc = createRequire(join(folder, 'index.js'))('solc');
const readImport = (path) => ({ contents: readFileSync(join(folder, 'node_modules', path), 'utf8') });

for (const { name, constant, out } of CONTRACTS) {
  const file = `${name}.sol`;
  const input = {
    language: 'Solidity',
    sources: { [file]: { content: readFileSync(join(root, 'contracts', file), 'utf8') } },
    settings: {
      evmVersion: 'cancun',
      // Its event has more fields than the plain code generator can keep on the stack.
      viaIR: name === 'TestReputationRegistry',
      optimizer: { enabled: true, runs: 1 },
      metadata: { appendCBOR: false },
      outputSelection: { [file]: { [name]: ['evm.bytecode.object'] } },
    },
  };
  const { errors = [], contracts } = JSON.parse(solc.compile(JSON.stringify(input), { import: readImport }));
  const failures = errors.filter((error) => error.severity === 'error');
  if (failures.length > 0) throw new Error(failures.map((error) => error.formattedMessage).join('\n'));
  const credit = input.sources[file].content.includes('@openzeppelin') ? ' Includes OpenZeppelin Contracts (MIT).' : '';
  const header = `// Generated from contracts/${file} by contracts/build.js.${credit}`;
  const bytecode = contracts[file][name].evm.bytecode.object;
  writeFileSync(join(root, out), `${header}\nexport const ${constant}: string =\n  '0x${bytecode}';\n`);
  console.log(`Wrote ${out}`);
}
