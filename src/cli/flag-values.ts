import { AgentComputerError } from '../base/errors.ts';
import type { HireInput } from '../sdk/index.ts';
import { flagName } from '../server/config/setting.ts';
import { SWITCH } from '../server/config/setting-types.ts';
import type { Invocation } from './invocation.ts';

// These read a flag's text into a value. Its range is the server's to check.

export const badFlags = (message: string): AgentComputerError => new AgentComputerError('invalid_request', message);

export function readNumber({ options }: Invocation, key: string): number | undefined {
  const text = options[key];
  if (text === undefined) return undefined;
  if (/^\s*\d+\s*$/.test(text)) return Number(text);
  throw badFlags(`${flagName(key)} must be a whole number, not "${text}".`);
}

export function readOnOff({ options }: Invocation, key: string): boolean | undefined {
  const text = options[key];
  const value = text === undefined ? undefined : SWITCH.read(text.trim());
  if (text !== undefined && value === undefined) throw badFlags(`${flagName(key)} must be on or off, not "${text}".`);
  return value;
}

export function parseViewport(text: string): HireInput['viewport'] {
  const [, width, height, scale] = /^(\d+) ?[x×,] ?(\d+)(?:@(\d+(?:\.\d+)?)x?)?$/i.exec(text.trim()) ?? [];
  if (!width) throw badFlags(`--viewport must be a size such as 1280x720 or 1280x720@2, not "${text}".`);
  return { width: Number(width), height: Number(height), scale: scale ? Number(scale) : undefined };
}

export function parseGeolocation(text: string): HireInput['geolocation'] {
  const parts = text.split(',').map((part) => part.trim());
  const [latitude, longitude, accuracy] = parts.map(Number);
  if (latitude === undefined || longitude === undefined || parts.length > 3 || !parts.every(isDecimal))
    throw badFlags(`--geolocation must be a latitude and a longitude, such as 48.86,2.35, not "${text}".`);
  return { latitude, longitude, accuracy };
}

const isDecimal = (text: string): boolean => /^[+-]?\d+(\.\d+)?$/.test(text);
