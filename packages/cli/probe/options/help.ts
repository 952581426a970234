export const HELP = `Usage: npx holdfast probe <collection URL> [options]

Finds out what an API really does. Prints a report, the promises that will hold, and the rest() options to paste.
Without --write it only reads.

Options:
  --header "<name: value>"  Send a header, such as Authorization, to this origin alone. It can be repeated.
  --header-env <VARIABLE>   The same, from an environment variable that holds one "Name: value" on each line.
  --origin <origin>         Check CORS for a page on this origin, such as http://localhost:5173.
  --write                   Also make test rows, to check versions, keys, ids, updates and errors. They are removed.
  --body <JSON or @file>    A valid new row, for --write. It needs a text field, which gets a random mark.
  --text-field <name>       The field that gets the mark. The default is title, name or else the first text field.
  --id-field <name>         The field that names a row in URLs, if it is not found.
  --key-header <name>       The header for idempotency keys. The default is Idempotency-Key.
  --list <URL>              Where the list is, if not at the collection URL. It may be relative to that.
  --base-url <URL>          The client's http.baseUrl. The default is the URL's origin.
  --timeout <seconds>       How long to wait for each answer. The default is 15.
  -h, --help                Show this help.

Examples:
  npx holdfast probe http://localhost:8000/api/tasks/ --origin http://localhost:5173
  npx holdfast probe http://localhost:8000/api/tasks/ --header-env API_HEADERS --write --body '{"title":"Test"}'`
