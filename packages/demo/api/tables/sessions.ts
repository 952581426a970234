import { createHash, randomBytes } from 'node:crypto'
import type { Transaction } from 'holdfast/server'
import type { Session } from '../../model.js'

const ACCESS_LIFETIME_MS = 60 * 60 * 1000

/** Only digests are stored, so a copy of the database signs nobody in. */
export async function createSessionsTable(tx: Transaction): Promise<void> {
  await tx.query(`CREATE TABLE IF NOT EXISTS sessions (
    refresh_digest TEXT PRIMARY KEY,
    access_digest TEXT NOT NULL UNIQUE,
    access_expires_at BIGINT NOT NULL,
    account TEXT NOT NULL
  )`)
}

export async function startSession(tx: Transaction, account: string): Promise<Session> {
  const [accessToken, refreshToken] = [newToken(), newToken()]
  await tx.query(
    'INSERT INTO sessions (refresh_digest, access_digest, access_expires_at, account) VALUES ($1, $2, $3, $4)',
    [digest(refreshToken), digest(accessToken), Date.now() + ACCESS_LIFETIME_MS, account],
  )
  return { account, accessToken, refreshToken }
}

/** Replaces the access token. The refresh token stays, so a refresh whose response is lost can be repeated. */
export async function refreshSession(tx: Transaction, refreshToken: string): Promise<Session | undefined> {
  const accessToken = newToken()
  const [session] = await tx.query<{ account: string }>(
    'UPDATE sessions SET access_digest = $1, access_expires_at = $2 WHERE refresh_digest = $3 RETURNING account',
    [digest(accessToken), Date.now() + ACCESS_LIFETIME_MS, digest(refreshToken)],
  )
  return session && { account: session.account, accessToken, refreshToken }
}

export async function findSession(
  tx: Transaction,
  accessToken: string,
): Promise<{ account: string; expired: boolean } | undefined> {
  const [session] = await tx.query<{ account: string; access_expires_at: number | string }>(
    'SELECT account, access_expires_at FROM sessions WHERE access_digest = $1',
    [digest(accessToken)],
  )
  return session && { account: session.account, expired: Number(session.access_expires_at) <= Date.now() }
}

export async function expireAccessTokens(tx: Transaction, account: string): Promise<void> {
  await tx.query('UPDATE sessions SET access_expires_at = 0 WHERE account = $1', [account])
}

function newToken(): string {
  return randomBytes(32).toString('base64url')
}

function digest(token: string): string {
  return createHash('sha256').update(token).digest('base64url')
}
