import { type AnyClient, type Collection, HoldfastError, type Row } from 'holdfast'

/** What an adapter can be given: a client, or nothing yet, as on a server or before sign-in. */
export type Bindable = (Pick<AnyClient, 'outbox' | 'status$'> & { collections: object }) | undefined

/** The names of a client's collections. */
export type NameOf<C extends Bindable> = keyof NonNullable<C>['collections'] & string

/** The type that a collection's schema describes. */
export type DataOf<C extends Bindable, N extends NameOf<C>> = NonNullable<C>['collections'][N] extends {
  find(): Promise<Row<infer T>[]>
}
  ? T
  : never

/** Looks a collection up by name, for callers whom the compiler has not checked too. */
export function collectionOf<C extends Bindable, N extends NameOf<C>>(
  { collections }: NonNullable<C>,
  name: N,
): Collection<DataOf<C, N>> {
  if (!Object.hasOwn(collections, name))
    throw new HoldfastError('invalid-config', `The client has no collection named ${name}.`)
  return (collections as Record<N, Collection<DataOf<C, N>>>)[name]
}

/** Unwraps what a framework's context holds. `fix` says how to provide a client in that framework. */
export function providedClient<T>(provided: T | undefined, fix: string): T {
  if (provided === undefined) throw new HoldfastError('invalid-config', `No client has been provided. ${fix}`)
  return provided
}
