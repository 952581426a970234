import { createBindings } from 'holdfast/react'
import { StrictMode } from 'react'
import { describeFinding, describeTotal, type FindingClient, type Props } from '../report-model.js'

const { ClientProvider, useRows, useCount, useAggregate } = createBindings<FindingClient>()

function Screen({ search, minCost }: Props) {
  const rows = useRows('findings', { search, orderBy: { text: 'asc' }, include: { siteId: true } })
  const count = useCount('findings', { search })
  const totals = useAggregate('findings', {
    where: { cost: { gte: minCost } },
    groupBy: ['siteId.name'],
    sum: ['cost'],
  })
  return (
    <>
      <p>{rows.error?.code ?? rows.data?.map(describeFinding).join() ?? rows.status}</p>
      <p>{count.error?.code ?? count.data ?? count.status}</p>
      <p>{totals.error?.code ?? totals.data?.map(describeTotal).join() ?? totals.status}</p>
    </>
  )
}

export const Report = (props: Props) => (
  <StrictMode>
    <ClientProvider client={props.client}>
      <Screen {...props} />
    </ClientProvider>
  </StrictMode>
)
