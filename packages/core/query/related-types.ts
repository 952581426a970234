import type { Below, CollectionOptions, PathEntry, Untyped } from '../model/index.js'
import type { AnyEntry, OrderOf, PathWithEach, Query, WhereOf } from './query-types.js'

/*
 * What the compiler knows about references. `C` is a client's collections as they were declared, and `N` is the name of
 * one. A `Scope` is the pair of them, or `any` if no reference is known.
 */

/** The `Scope` of the collection `N`. */
export type ScopeOf<C, N> = string extends keyof C
  ? Untyped
  : [{ [Name in keyof C]: keyof RefsOf<C, Name> }[keyof C]] extends [never]
    ? Untyped
    : { collections: C; name: N }

export type DataOf<C, N> = C[N & keyof C] extends CollectionOptions<infer T, Untyped, Untyped, Untyped> ? T : never

/**
 * A collection's references, from path to collection name. Those whose collection the compiler cannot see are left out.
 */
export type RefsOf<C, N> = C[N & keyof C] extends { refs?: infer Refs }
  ? { [P in keyof Refs & string as [NameIn<C, Refs[P]>] extends [never] ? never : P]: NameIn<C, Refs[P]> }
  : never
type NameIn<C, Ref> = 0 extends 1 & Ref ? never : Extract<Ref extends { to: infer To } ? To : Ref, keyof C>

/** The name of the collection that the reference at `Path` leads to. */
export type TargetOf<C, N, Path> = RefsOf<C, N>[Path & keyof RefsOf<C, N>]

/** Whether the reference at `Path` can name several rows. */
export type IsList<C, N, Path> = Path extends PathWithEach
  ? true
  : [Extract<ValueAt<PathEntry<DataOf<C, N>>, Path>, readonly unknown[]>] extends [never]
    ? false
    : true

export type ValueAt<Entry, Path> = Entry extends AnyEntry
  ? Path extends Entry['path']
    ? Entry['value']
    : never
  : never

/** The paths that lead through one reference. If `Lists` is false, only through references that name one row. */
export type EntryThroughRef<Scope, Lists extends boolean = boolean> = 0 extends 1 & Scope
  ? never
  : Scope extends { collections: infer C; name: infer N }
    ? Extract<EntryThrough<C, N, keyof RefsOf<C, N>, Lists>, AnyEntry>
    : never

type EntryThrough<C, N, Path, Lists> = Path extends string
  ? IsList<C, N, Path> extends Lists
    ? Below<Path, PathEntry<DataOf<C, TargetOf<C, N, Path>>>, undefined>
    : never
  : never

/** A `where` and an `orderBy` whose paths may lead through one reference. */
export interface RelatedFilter<T, Scope> {
  where?: Query<T>['where'] | WhereThroughRef<T, Scope>
  orderBy?: Query<T>['orderBy'] | OrderThroughRef<T, Scope>
}

type WhereThroughRef<T, Scope> = [EntryThroughRef<Scope>] extends [never]
  ? never
  : WhereOf<PathEntry<T> | EntryThroughRef<Scope>>

type OrderThroughRef<T, Scope> = [EntryThroughRef<Scope, false>] extends [never]
  ? never
  : OrderOf<PathEntry<T> | EntryThroughRef<Scope, false>>
