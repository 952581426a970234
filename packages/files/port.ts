// The types that `FileField` uses. Core exports only `FileField`, since the others may change in any release.
import type { FileField } from 'holdfast'

type FileTransfer = FileField['transfer']
export type CarryContext = Parameters<FileTransfer['carry']>[2]
export type DownloadContext = Parameters<FileTransfer['download']>[1]
export type OpenFile = Parameters<NonNullable<FileField['upload']>>[0]
export type UploadContext = Parameters<NonNullable<FileField['upload']>>[1]
