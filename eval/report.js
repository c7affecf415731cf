export function summarize(episodes) {
  const total = (count) => episodes.reduce((sum, episode) => sum + Number(count(episode) ?? 0), 0);
  const medianOf = (field) => median(episodes.map((episode) => episode[field]));
  const largest = (field) => Math.max(...episodes.map((episode) => episode[field]));
  const turns = total((episode) => episode.turns);
  const perTurn = (field) => Math.round(total((episode) => episode.usage[field]) / Math.max(1, turns));
  return {
    episodes: episodes.length,
    solved: total((episode) => episode.solved),
    falseClaims: total((episode) => episode.falseClaim),
    modelFailures: total((episode) => episode.modelFailed),
    verifierFailures: total((episode) => episode.verifierFailed),
    turns,
    medianTurns: medianOf('turns'),
    medianChars: medianOf('chars'),
    medianReplyChars: medianOf('replyChars'),
    pictures: total((episode) => episode.pictures),
    systemChars: largest('systemChars'),
    toolChars: largest('toolChars'),
    inputTokensPerTurn: perTurn('inputTokens'),
    cachedTokensPerTurn: perTurn('cachedInputTokens'),
    outputTokensPerTurn: perTurn('outputTokens'),
    seconds: total((episode) => episode.seconds),
  };
}

function median(numbers) {
  const sorted = numbers.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function episodeInWords({ name, solved, falseClaim, verifierFailed, turns, chars, pictures, seconds }) {
  const facts = [`${turns} turns`, `${chars} characters`, pictures > 0 && `${pictures} pictures`, `${seconds} s`];
  const remarks = [falseClaim && 'a false claim', verifierFailed && 'its verifier threw'];
  return `${solved ? 'solved' : 'missed'}  ${name}: ${[...facts, ...remarks].filter(Boolean).join(', ')}`;
}

export function summaryInWords(model, total) {
  const rate = Math.round((100 * total.solved) / total.episodes);
  return [
    `${model} solved ${total.solved} of ${total.episodes} episodes (${rate}%) in ${total.seconds} s.`,
    `It claimed success in ${total.falseClaims} that it had not solved, and gave no answer in ${total.modelFailures}.`,
    `Medians: ${total.medianTurns} turns, ${total.medianChars} characters sent, ` +
      `and ${total.medianReplyChars} of its own replies sent back. Pictures in all: ${total.pictures}.`,
    `Fixed, in every request: a system prompt of ${total.systemChars} characters, and tools of ${total.toolChars}.`,
    `Tokens per turn: ${total.inputTokensPerTurn} in (${total.cachedTokensPerTurn} cached), ` +
      `${total.outputTokensPerTurn} out.`,
  ].join('\n');
}
