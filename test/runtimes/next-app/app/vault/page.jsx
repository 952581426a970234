'use client'
// The encrypted store and files have workers of their own, which the page in the docs does not start.
import { collection, createClient } from 'holdfast'
import { encryptedSqlite } from 'holdfast/encryption'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { manualScheduler } from 'holdfast/scheduler'
import { codec, Schema } from 'holdfast/schema'
import { useEffect } from 'react'

const store = encryptedSqlite({ name: 'vault', secret: () => 'a passphrase' })
const schema = codec(Schema.Struct({ title: Schema.String }))
const collections = { photos: collection({ schema, remote: rest('/photos'), files: { image: multipart() } }) }

export default function Page() {
  useEffect(() => {
    const http = { baseUrl: '/api' }
    window.openPhotos = () =>
      createClient({ account: 'user-1', store, http, collections, scheduler: manualScheduler() }).collections.photos
  }, [])
  return <p>Vault</p>
}
