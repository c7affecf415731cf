import { z } from 'zod';
import { FileName } from '../fields.ts';
import { FileEntry, FileText, FileTextQuery, IfExists, PageNumber } from '../file.ts';
import { DriverQuery } from './driving.ts';
import { NO_CONTENT, type RouteTable } from './route-spec.ts';

const params = z.object({ name: FileName });
const LIST = { answers: { 200: z.object({ files: z.array(FileEntry) }) } };
const READ = { summary: "A file's bytes", params, answers: { 200: 'application/octet-stream' } };
const TEXT = {
  summary: 'A part of a text, PDF, XLSX or DOCX file, as text',
  params,
  query: FileTextQuery,
  answers: { 200: FileText },
};
const PAGE = {
  summary: 'A picture of one page of a PDF',
  params,
  query: z.object({ page: PageNumber.default(1) }),
  answers: { 200: 'image/jpeg' },
};
const WRITE = {
  summary: 'Store the raw body as a file, for the upload action',
  needsDiskSpace: true,
  params,
  query: DriverQuery.extend({ ifExists: IfExists.optional() }),
  answers: { 200: FileEntry },
} as const;
const DELETE = { summary: 'Delete one file', params, answers: NO_CONTENT };
const SESSION_READER = { access: 'own', admitsMembers: true, answeredBy: 'session-node-if-up' } as const;

export const FILE_ROUTES = {
  'GET /api/sessions/:id/files': { ...LIST, ...SESSION_READER, summary: "The session's files: uploads and downloads" },
  'GET /api/sessions/:id/files/:name+': { ...READ, ...SESSION_READER },
  'GET /api/sessions/:id/file-text/:name+': { ...TEXT, ...SESSION_READER },
  'GET /api/sessions/:id/file-picture/:name+': { ...PAGE, ...SESSION_READER },
  'PUT /api/sessions/:id/files/:name+': { ...WRITE, access: 'control', admitsMembers: true },
  'DELETE /api/sessions/:id/files/:name+': { ...DELETE, access: 'own' },
  'GET /api/rooms/:id/files': { ...LIST, access: 'member', summary: "The room's shared folder" },
  'GET /api/rooms/:id/files/:name+': { ...READ, access: 'member' },
  'GET /api/rooms/:id/file-text/:name+': { ...TEXT, access: 'member' },
  'GET /api/rooms/:id/file-picture/:name+': { ...PAGE, access: 'member' },
  'PUT /api/rooms/:id/files/:name+': { ...WRITE, access: 'member' },
  'DELETE /api/rooms/:id/files/:name+': { ...DELETE, access: 'room-owner' },
} as const satisfies RouteTable;
