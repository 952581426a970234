<?php

return [
    'driver' => 'file',
    'files' => storage_path(),
    'cookie' => 'plans_session',
    'lifetime' => 120,
    'expire_on_close' => false,
    'lottery' => [0, 100],
    'path' => '/',
    'domain' => null,
    'secure' => false,
];
