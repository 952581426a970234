import { Observable, share } from 'rxjs'
import { API_URL } from './api.js'

/** The names of the collections that have changed on the server, over one connection. */
export function ringsFor(account: string): Observable<string> {
  return new Observable<string>((subscriber) => {
    const events = new EventSource(`${API_URL}/doorbell/${account}`)
    events.onmessage = ({ data }) => subscriber.next(data)
    // EventSource reconnects by itself. When it gives up, the doorbell subscribes again.
    events.onerror = () =>
      events.readyState === events.CLOSED && subscriber.error(new Error('The doorbell has closed.'))
    return () => events.close()
  }).pipe(share())
}
