import type { StandardSchemaV1 } from '@standard-schema/spec'
import { collection, type Fetch, type Plugin, type Remote, type Scheduler, type Store } from 'holdfast'
import { type CompressionBackend, compression } from 'holdfast/compression'
import { type CacheBackend, type HttpCacheOptions, httpCache, withHttpCache } from 'holdfast/http-cache'
import { manualScheduler } from 'holdfast/scheduler'
import { codec, Schema } from 'holdfast/schema'
import { sqlite } from 'holdfast/sqlite'
import { expectTypeOf } from 'vitest'

declare const remote: Remote
declare const storage: CacheBackend

expectTypeOf(sqlite({ name: 'app' })).toExtend<Store>()
expectTypeOf(sqlite({ name: 'app', directory: 'data', memory: false })).toExtend<Store>()
expectTypeOf(manualScheduler()).toExtend<Scheduler>()

const dated = codec(Schema.Struct({ due: Schema.Date }))
expectTypeOf(dated).toExtend<StandardSchemaV1<{ readonly due: string }, { readonly due: Date }>>()
expectTypeOf(dated.toJson({ due: new Date() })).toEqualTypeOf<{ readonly due: string }>()
expectTypeOf(collection({ schema: dated, remote }).schema).toExtend<StandardSchemaV1<unknown, { readonly due: Date }>>()

const cache: HttpCacheOptions = { maxBytes: 1, storage }
expectTypeOf(httpCache(cache)).toExtend<Plugin>()
expectTypeOf(httpCache({ maxBytes: 1 })).toExtend<Plugin>()
expectTypeOf(withHttpCache(fetch, { ...cache, account: 'user' })).toExtend<Fetch>()

const backend: CompressionBackend = { encoding: 'identity', compress: async (body: Uint8Array) => body }
expectTypeOf(compression({ accepts: () => true })).toExtend<Plugin>()
expectTypeOf(compression({ accepts: (url) => url.pathname === '/logs', backend, minBytes: 1 })).toExtend<Plugin>()
