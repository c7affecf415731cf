import { Command, InvalidArgumentError, Option } from 'commander';

const DIFFICULTIES = ['easy', 'medium', 'hard'];

const list = (text) => text.split(',').map((item) => item.trim());

function positive(text) {
  if (!/^[1-9]\d*$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function difficulties(text) {
  if (list(text).every((word) => DIFFICULTIES.includes(word))) return list(text);
  throw new InvalidArgumentError(`It must be among ${DIFFICULTIES.join(', ')}.`);
}

export function readOptions() {
  const options = new Command('npm run eval --')
    .description('Runs MiniWoB++ or WebArena-Infinity through the public API. Lists are separated by commas.')
    .addOption(
      new Option('--model <provider/id>', 'default: by the provider key that is set').env('AGENT_COMPUTER_MODEL'),
    )
    .addOption(new Option('--model-base-url <url>', "the model's server").env('AGENT_COMPUTER_MODEL_BASE_URL'))
    .option('--webarena <folder>', 'a clone of WebArena-Infinity, to run in place of MiniWoB++')
    .option('--apps <names>', "WebArena-Infinity's apps (default: all)", list)
    .option('--difficulty <levels>', "of WebArena-Infinity's tasks: easy, medium or hard (default: all)", difficulties)
    .option('--tasks <names>', '"all" or names; for MiniWoB++ also "small", its default')
    .addOption(
      new Option('--seeds <numbers>', 'for MiniWoB++ (default: 1,2,3)')
        .argParser((text) => list(text).map(positive))
        .conflicts('webarena'),
    )
    .option('--max-steps <n>', 'model turns in an episode (default: 10, or 50 with --webarena)', positive)
    .option('--timeout-s <n>', 'the longest episode (default: 600, or 1800 with --webarena)', positive)
    .option('--step-timeout <seconds>', 'the longest wait for one answer (default: as for serve)', positive)
    .option('--out <file>', 'every episode, as JSON', '.cache/eval.json')
    .parse()
    .opts();
  const stray = options.webarena === undefined && ['apps', 'difficulty'].find((name) => options[name]);
  if (stray) throw new Error(`--${stray} needs --webarena FOLDER.`);
  return options;
}
