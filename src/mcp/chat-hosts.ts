/** The names by which Claude, ChatGPT, Codex, VS Code, Cursor and Gemini CLI introduce themselves in `initialize`. */
const CHAT_HOST = /^(claude-(code|ai)|anthropic\/|openai-mcp|codex|visual studio code|cursor-vscode|gemini-cli)/i;

/** Says whether a client is known to pass results to a model, and not to a program that reads data or signs payments. */
export const isChatHost = (clientName = ''): boolean => CHAT_HOST.test(clientName);
