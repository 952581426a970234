export { django } from './django.js'
export { laravel } from './laravel.js'
export { rails } from './rails.js'
