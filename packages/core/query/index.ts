// Reading rows: checking a query, turning it into SQL, and keeping its result and its indexes up to date.

export { aggregateReading } from './aggregate.js'
export { visibleWhere } from './conditions.js'
export { derivedOf, rebuildDerived, updateDerived } from './derived.js'
export { indexChanges, SELECT_DECLARED_INDEXES } from './indexes.js'
export { Decoder, live } from './live.js'
export { isCollated, isQueryableField, valuesIn } from './operand.js'
export { havingParams, orderSql, rankSql, VISIBLE_ROW } from './query-sql.js'
export type {
  Aggregation,
  Group,
  GroupOf,
  NumberPath,
  OrderOf,
  Query,
  UncheckedInclude,
  Where,
  WhereOf,
} from './query-types.js'
export { type Reading, readOnce, watchReading } from './reading.js'
export { resolved } from './resolve.js'
export { RowDecoder } from './row-decoder.js'
export { countReading, rowReading, rowsReading, textsOf } from './rows.js'
export { dropSearchTable } from './search-table.js'
export { lookedUpBy, type Selection, selectionOf } from './selection.js'
export type { Condition } from './where.js'
