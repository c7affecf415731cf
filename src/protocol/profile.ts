import { z } from 'zod';
import { IsoTime } from './fields.ts';

export const ProfileSite = z.object({
  site: z.string(),
  since: IsoTime.describe('When the profile first held anything of it, or a guided login last renewed that'),
});
export type ProfileSite = z.infer<typeof ProfileSite>;

export const ProfileListing = z.object({
  name: z.string(),
  updatedAt: IsoTime,
  sites: z.array(ProfileSite).describe('Those whose cookies or storage it holds, at most 100'),
});
export type ProfileListing = z.infer<typeof ProfileListing>;
