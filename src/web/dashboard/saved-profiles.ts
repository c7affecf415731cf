import { get } from '../api.ts';

interface Profile {
  name: string;
  updatedAt: string;
}

export const profilePath = (name: string): string => `/api/profiles/${encodeURIComponent(name)}`;

export async function listProfiles(): Promise<Profile[]> {
  return (await get<{ profiles: Profile[] }>('/api/profiles')).profiles;
}
