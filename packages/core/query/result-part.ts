import { dequal } from 'dequal/lite'
import { dataAsRead, type JsonObject, type Key, type Row, type SqlRow } from '../model/index.js'
import type { Journal, RowChange } from '../storage/index.js'
import { type Match, matches } from './conditions.js'
import { type Field, hasEach, holdsList, valuesIn } from './operand.js'
import { visibleRowText } from './query-sql.js'
import type { Effect } from './reading.js'
import { RowDecoder } from './row-decoder.js'
import { isSameList, keyOf, RowList } from './row-list.js'
import type { Include, Selection } from './selection.js'
import type { Condition } from './where.js'

type AnyRow = Row<unknown>

/** Whether a row is among those that a selection filters for, before its `offset` and `limit`. */
export function isSelected(
  where: Condition,
  { search }: Pick<Selection, 'search'>,
  data: JsonObject | undefined,
): Match {
  const match = !!data && matches(where, data)
  return match && search !== undefined ? undefined : match
}

/** The rows of a query, or of one of its includes. A row stays the same object until it or a related row changes. */
export class ResultPart {
  readonly children: IncludedPart[]
  /** The condition as it was last resolved. */
  where: Condition
  /** The rows without `related`, in the order of the result. */
  readonly #list: RowList
  /** The fields that decide where a row is shown, and which rows are shown with it. */
  readonly #placingFields: Field[]
  readonly #selection: Selection
  readonly #decoder: RowDecoder
  #built = new Map<Key, { plain: AnyRow; row: AnyRow }>()
  #result: AnyRow[] = []

  constructor(journal: Journal, selection: Selection | Include) {
    const targetRefs = selection.includes.filter(({ gives }) => gives === 'targets').map(({ ref }) => ref)
    const ownerRef = 'gives' in selection && selection.gives === 'referrers' ? [selection.ref] : []
    this.#placingFields = [...selection.order.map(({ operand }) => operand.via ?? operand), ...targetRefs, ...ownerRef]
    this.#selection = selection
    this.#decoder = new RowDecoder(journal, selection.model)
    this.#list = new RowList(this.#decoder, selection.order)
    this.where = selection.where
    this.children = selection.includes.map((include) => new IncludedPart(journal, include, this))
  }

  /** This part and all below it, in the order of `partsOf`. */
  get parts(): ResultPart[] {
    return [this, ...this.children.flatMap((child) => child.parts)]
  }

  has(key: Key): boolean {
    return this.#list.has(key)
  }

  load(records: SqlRow[]): void {
    this.#list.load(records)
  }

  repair(): Promise<boolean> {
    return this.#decoder.repair()
  }

  apply(change: RowChange): Effect {
    const { key, collection, row, before, after } = change
    if (collection !== this.#selection.model.name) return 'none'
    const isSameData = dequal(before, after)
    const isShown = this.has(key)
    if (!isShown || !row || !before || !after || !(isSameData || this.#keepsItsPlace(before, after))) {
      return isSameData && !isShown ? 'none' : this.applyMove(change)
    }
    return this.#list.replace(key, visibleRowText(row)) ? 'updated' : 'outdated'
  }

  /** The effect of a row that may have entered the result, left it or moved within it. */
  protected applyMove(change: RowChange): Effect {
    const [was, is] = [change.before, change.after].map((data) => isSelected(this.where, this.#selection, data))
    if (was === false && is === false) return 'none'
    return is === undefined || !this.#isOrderedInMemory() ? 'outdated' : this.#move(change, is)
  }

  /** Whether a row's place follows from its own data, and showing it needs nothing else to be read. */
  #isOrderedInMemory(): boolean {
    const { order, offset, search, includes } = this.#selection
    const isSimple = offset === 0 && search === undefined && includes.length === 0
    return isSimple && !this.#list.hasRefusedRows && order.every(({ operand }) => !operand.via)
  }

  #move({ key, row, after, seq }: RowChange, isSelectedNow: boolean): Effect {
    const list = this.#list
    const { limit = Number.POSITIVE_INFINITY } = this.#selection
    const wasShown = list.has(key)
    // The row that would move up into a full result is not known.
    if (wasShown && list.size >= limit) return 'outdated'
    list.remove(key)
    if (!isSelectedNow || !row || !after) return wasShown ? 'updated' : 'none'

    const index = seq === undefined ? undefined : list.indexFor(after, seq)
    if (index === undefined) return 'outdated'
    if (index >= limit) return 'none'
    return list.insert(index, visibleRowText(row), seq as number, limit) ? 'updated' : 'outdated'
  }

  /** Whether a shown row still matches, sorts as before, and refers to the same rows. */
  #keepsItsPlace(before: JsonObject, after: JsonObject): boolean {
    const isSame = (field: Field): boolean => dequal(valuesIn(field, before), valuesIn(field, after))
    return isSelected(this.where, this.#selection, after) === true && this.#placingFields.every(isSame)
  }

  /** The rows with their `related`. */
  build(): AnyRow[] {
    const { rows } = this.#list
    if (this.children.length === 0) return rows
    const lookups = this.children.map((child) => [child.name, child.lookup()] as const)
    const old = this.#built
    this.#built = new Map()
    const result = rows.map((plain) => {
      const last = old.get(plain.key)
      const kept = last?.row.related
      const entries = lookups.map(([name, lookup]) => {
        const value = lookup(plain)
        return [name, kept && isSameList(kept[name], value) ? kept[name] : value] as const
      })
      const isUnchanged = last?.plain === plain && entries.every(([name, value]) => kept?.[name] === value)
      const row = isUnchanged ? last.row : { ...plain, related: Object.fromEntries(entries) }
      this.#built.set(plain.key, { plain, row })
      return row
    })
    if (!isSameList(result, this.#result)) this.#result = result
    return this.#result
  }
}

/** The rows or counts that one `include` adds to the rows of its parent. */
class IncludedPart extends ResultPart {
  readonly name: string
  readonly #include: Include
  readonly #parent: ResultPart
  /** By the key of the including row. */
  #counts = new Map<Key, number>()
  #referrers = new Map<Key, Key[]>()
  /** For `targets`: the values of each including row's reference, and all the keys in them, visible or not. */
  readonly #refValues = new WeakMap<AnyRow, unknown[]>()
  #wanted = new Set<unknown>()

  constructor(journal: Journal, include: Include, parent: ResultPart) {
    super(journal, include)
    this.name = include.name
    this.#include = include
    this.#parent = parent
  }

  override load(records: SqlRow[]): void {
    const { gives } = this.#include
    if (gives === 'count') this.#counts = new Map(records.map(({ owner, row }) => [String(owner), Number(row)]))
    else super.load(records)
    this.#referrers = new Map()
    for (const { owner, row } of gives === 'referrers'
      ? records.toSorted((one, other) => Number(one.position) - Number(other.position))
      : []) {
      const key = keyOf(String(row))
      this.#referrers.get(String(owner))?.push(key) ?? this.#referrers.set(String(owner), [key])
    }
  }

  protected override applyMove({ key, before, after }: RowChange): Effect {
    const { gives, ref } = this.#include
    if (gives === 'targets') return this.#wanted.has(key) ? 'outdated' : 'none'

    let effect: Effect = 'none'
    for (const [data, step] of [
      [before, -1],
      [after, 1],
    ] as const) {
      const owners = [...new Set(data && valuesIn(ref, data).flat())].filter((owner): owner is Key =>
        this.#parent.has(owner as Key),
      )
      const match = owners.length > 0 && isSelected(this.where, {}, data)
      if (match === false) continue
      if (gives === 'referrers' || match === undefined) return 'outdated'
      for (const owner of owners) this.#counts.set(owner, (this.#counts.get(owner) ?? 0) + step)
      effect = 'updated'
    }
    return effect
  }

  /** Returns the function that gives an including row's entry in `related`. */
  lookup(): (owner: AnyRow) => unknown {
    const { gives, ref, offset, limit = Number.POSITIVE_INFINITY } = this.#include
    if (gives === 'count') return ({ key }) => Math.min(Math.max((this.#counts.get(key) ?? 0) - offset, 0), limit)
    const byKey = new Map<unknown, AnyRow>(this.build().map((row) => [row.key, row]))
    const rowsOf = (keys: unknown[] = []): AnyRow[] => keys.flatMap((key) => byKey.get(key) ?? [])
    if (gives === 'referrers') return ({ key }) => rowsOf(this.#referrers.get(key))

    const isList = hasEach(ref) || holdsList(ref)
    this.#wanted = new Set()
    return (owner) => {
      const values = this.#refValues.get(owner) ?? valuesIn(ref, dataAsRead(ref.model, owner))
      this.#refValues.set(owner, values)
      for (const key of values.flat()) this.#wanted.add(key)
      return isList || Array.isArray(values[0]) ? rowsOf(values.flat()) : byKey.get(values[0])
    }
  }
}
